//! Proves Cairo programs on a GPU or the CPU. The proofs are byte for byte those of stwo-cairo
//! 1.3.0, which this crate calls *upstream*.
//!
//! Upstream's code [`run`]s a program, and writes the *base* [`Traces`] of the run together with
//! its *claim*: which tables it has, their heights, and its public data. A [`Prover`] does all the
//! rest on Gyre's engine. The *preprocessed* columns are the same for every program, so a prover
//! commits to them once. A [`Verifier`] adds to upstream's the checks that it leaves out.
//!
//! The manual is `docs/integrations/cairo.md`.

mod builtins;
mod error;
mod executable;
mod files;
mod params;
mod preprocessed;
mod program;
mod proof_file;
mod prover;
#[cfg(test)]
mod prover_test;
mod rules;
mod security;
mod tables;
mod traces;
mod verifier;

pub use cairo_air::CairoProof;
pub use cairo_air::utils::ProofFormat;
#[doc(hidden)]
pub use error::about_file;
pub use gyre_stwo::{Compilation, Device, DeviceOptions, Error, ErrorKind, Result};
pub use params::{DEFAULT_PARAMS, read_params};
pub use program::run;
pub use proof_file::{CairoChannel, ProofFile};
pub use prover::{Prover, compile_kernels, self_check};
pub use starknet_ff::FieldElement;
pub use stwo_cairo_prover::prover::{ChannelHash, ProverParameters};
pub use traces::Traces;
pub use verifier::{Verdict, Verifier};
