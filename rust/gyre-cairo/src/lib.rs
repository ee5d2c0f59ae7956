//! Proves Cairo programs, to the bytes of stwo-cairo 1.3.0. Upstream [`run`]s a program and writes
//! its base [`Traces`]; a [`Prover`] does all the rest on Gyre's engine. `docs/integrations/cairo.md` has the
//! manual.

mod builtins;
mod error;
mod executable;
mod files;
#[cfg(test)]
mod forgery_test;
mod params;
mod preprocessed;
mod program;
mod proof_file;
mod prover;
mod rules;
mod security;
mod self_check;
mod tables;
mod traces;
mod verifier;

pub use cairo_air::CairoProof;
pub use cairo_air::utils::ProofFormat;
pub use gyre_stwo::{Compilation, Device, DeviceOptions, Error, ErrorKind, Result};
pub use params::{DEFAULT_PARAMS, read_params};
pub use program::run;
pub use proof_file::{CairoChannel, ProofFile};
pub use prover::{Prover, compile_kernels};
pub use self_check::self_check;
pub use starknet_ff::FieldElement;
pub use stwo_cairo_prover::prover::{ChannelHash, ProverParameters};
pub use traces::Traces;
pub use verifier::{Verdict, Verifier};
