//! What the oracles share, written from `docs/` and independent of any prover: AIR and trace files,
//! random cases, and the running of checks against the `gyre` program.

pub mod conformance;
pub mod random;
mod timing;

pub use gyre_files::{Field, Protocol, air, io};
pub use timing::{median, timed_ms};
