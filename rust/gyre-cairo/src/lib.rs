//! Proves Cairo programs on a GPU or the CPU. The proofs are byte for byte those of stwo-cairo
//! 1.3.0, which this crate calls *upstream*.
//!
//! [`run`] runs a program on cairo-vm. [`Traces`] say how a device writes the run's *base* columns,
//! and hold its *claim*: which tables it has, their heights, and its public data. A [`Prover`] does
//! all the rest on Gyre's engine. The *preprocessed* columns are the same for every program, so a
//! prover commits to them once. A [`Verifier`] adds to upstream's the checks that it leaves out.
//!
//! The manual is `docs/integrations/cairo.md`.

mod adapter;
mod builtins;
mod error;
mod executable;
mod files;
mod memory;
mod opcodes;
mod params;
mod preprocessed;
mod program;
mod proof_file;
mod prover;
#[cfg(test)]
mod prover_test;
mod public_data;
mod rules;
mod security;
mod tables;
mod traces;
#[cfg(test)]
mod traces_test;
mod verifier;
mod vm;
mod witness;

pub use cairo_air::CairoProof;
pub use cairo_air::utils::ProofFormat;
#[doc(hidden)]
pub use error::about_file;
#[doc(hidden)]
pub use gyre_stwo::free_host_bytes;
pub use gyre_stwo::{Compilation, Device, DeviceOptions, Error, ErrorKind, Result};
pub use params::{DEFAULT_PARAMS, read_params};
pub use program::{Growth, run, run_with_pauses};
pub use proof_file::{CairoChannel, ProofFile};
pub use prover::{Prover, compile_kernels, self_check};
pub use starknet_ff::FieldElement;
pub use stwo_cairo_prover::prover::{ChannelHash, ProverParameters};
pub use traces::Traces;
pub use verifier::{Verdict, Verifier};
