//! A second prover of Gyre's Circle statements, written from `docs/` on the published Stwo crates.
//! It shares no code with the engine. `circle-conformance` compares its proofs with those of the
//! `gyre` program, and `stwo-bench` times Stwo on Gyre's workloads.

pub mod bench;
pub mod conformance;
mod proof_file;
mod stark;

use gyre_stwo_verifier::settings;
