//! Gyre's built-in workloads, written natively for Stwo's `SimdBackend`.

mod fibonacci;
mod permutation;
mod poseidon2;
mod poseidon2_trace;
mod runner;

pub use fibonacci::Fibonacci;
pub use poseidon2::Poseidon2;
pub use runner::{Measurement, measure};
