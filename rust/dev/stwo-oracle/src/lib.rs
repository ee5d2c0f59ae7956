//! A second implementation of Gyre's Circle statement, written from `docs/` on top of the published
//! Stwo crates, with the checks and the timings that compare the two.

pub mod bench;
pub mod conformance;
mod proof_file;
mod stark;

use gyre_stwo_verifier::settings;
