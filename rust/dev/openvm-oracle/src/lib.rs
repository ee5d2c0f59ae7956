//! A second prover of Gyre's SWIRL statements, written from `docs/` on the published OpenVM crates.
//! It shares no code with the engine. `swirl-conformance` compares its keys and proofs with those
//! of the `gyre` program, and `openvm-cpu-bench` times OpenVM on Gyre's workloads.

pub mod bench;
pub mod conformance;
mod keccak;
mod statement;
mod table_air;
mod transcript;

use openvm_stark_sdk::config::baby_bear_poseidon2::{BabyBearPoseidon2Config as Config, F};
