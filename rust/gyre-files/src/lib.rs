//! Reads and writes Gyre's AIR and trace files. It is written from `docs/`, and shares no code with
//! the engine or with any prover. It serves Gyre's other crates, and is no part of their interface.

pub mod air;
pub mod io;
mod protocol;

pub use protocol::{Field, Protocol};
