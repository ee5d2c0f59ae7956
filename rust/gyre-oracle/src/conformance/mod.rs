//! Compares the `gyre` program with Stwo, both ways.

mod checks;
mod coverage;
mod difference;
mod features;
mod gyre;
mod suite;
pub mod vectors;

pub use gyre::Gyre;
pub use suite::Suite;
