//! What the oracles share, written from `docs/` and independent of any prover: AIR and trace files,
//! random cases, and the running of checks against the `gyre` program.

pub mod air;
pub mod conformance;
pub mod io;
mod protocol;
pub mod random;
mod timing;

pub use protocol::{Field, Protocol};
pub use timing::{median, timed_ms};
