//! Proves Cairo programs on a GPU or the CPU. The proofs are byte for byte those of stwo-cairo
//! 1.3.0, which this crate calls *upstream*.
//!
//! A [`Task`] runs on cairo-vm. [`Traces`] say how a device writes the run's *base* columns, and hold
//! its *claim*: which tables it has, their heights, and its public data. A [`Prover`] does all the
//! rest on Gyre's engine. The *preprocessed* columns are the same for every program, so a prover
//! commits to them once. A [`RecursiveProver`] makes a small proof of such a proof. A [`Verifier`]
//! adds to upstream's the checks that it leaves out.
//!
//! The manual is `docs/integrations/cairo.md`.

mod adapter;
mod builtins;
mod felt;
mod memory;
mod opcodes;
mod openings;
mod params;
mod preprocessed;
mod proof_file;
mod proof_format;
mod prover;
#[cfg(test)]
mod prover_test;
mod public_data;
mod recursion;
mod rules;
mod security;
mod stark;
mod strict_json;
mod tables;
mod task;
mod traces;
#[cfg(test)]
mod traces_test;
mod verifier;
mod vm;
mod witness;

pub use cairo_air::CairoProof;
pub use cairo_air::utils::ProofFormat;
pub use cairo_program_runner_lib::types::HashFunc;
pub use cairo_vm::Felt252;
pub use cairo_vm::types::layout_name::LayoutName;
pub use felt::read_felts;
use gyre_program::{error, files, terminal};
#[doc(hidden)]
pub use gyre_stwo::free_host_bytes;
pub use gyre_stwo::{Compilation, Device, DeviceOptions, Error, ErrorKind, Result};
pub use params::{DEFAULT_PARAMS, read_params};
pub use proof_file::ProofFile;
pub use proof_format::{CairoChannel, encode_proof};
pub use prover::{Prover, compile_kernels, self_check};
pub use recursion::{
    RECURSION_PARAMS, RecursiveProver, Wires, prepare_recursion, self_check_recursive,
};
pub use starknet_ff::FieldElement;
pub use stwo_cairo_prover::prover::{ChannelHash, ProverParameters};
pub use task::{
    Arguments, Bootloader, Growth, Run, Task, TaskFiles, parse_program_hash_function, run,
};
pub use traces::Traces;
pub use verifier::{Verdict, Verifier};
pub use vm::Limits;
