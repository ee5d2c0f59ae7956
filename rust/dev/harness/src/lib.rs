//! What the two oracles share. An *oracle* proves Gyre's statements with an upstream prover, so
//! that the `gyre` program can be compared with it. This crate makes random AIRs with satisfying
//! traces, runs the program, and keeps the score. It is written from `docs/`, and shares no code
//! with the engine or with any prover.

pub mod conformance;
pub mod random;

use std::time::Instant;

pub use gyre_files::{Field, Protocol, air, io};

pub fn timed_ms<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = work();
    (result, start.elapsed().as_micros() as f64 / 1e3)
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}
