//! Compares the `gyre` program with Stwo, both ways.

mod checks;
mod difference;
mod features;
mod oracle;
mod profile;
mod vectors;

pub use oracle::Stwo;
