//! Gyre's SWIRL statements on top of the published OpenVM crates, with the checks and the timings
//! that compare the two.

pub mod bench;
pub mod conformance;
mod keccak;
mod statement;
mod table_air;
mod transcript;

use openvm_stark_sdk::config::baby_bear_poseidon2::{BabyBearPoseidon2Config as Config, F};
