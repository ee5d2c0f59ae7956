//! The `prove` feature: Stwo's prover interface, over the engine's trees and components.

mod capture;
mod channel;
mod columns;
mod component;
mod export;
mod plan;
mod proof;
mod scheme;
mod self_check;
mod tree;
mod witness;

pub use channel::grind;
pub use columns::Evaluation;
pub use component::{ComponentProver, compile, n_compiled_programs};
pub use export::export;
pub use gyre_stwo_verifier::hashes::SupportedChannel;
pub use gyre_sys::{Compilation, Device, DeviceOptions, Error, ErrorKind, Result, free_host_bytes};
pub use plan::{ProofOutline, ProofPlan};
pub use proof::{prove, prove_ex};
pub use scheme::{CommitmentSchemeProver, TreeBuilder};
pub use tree::CommitmentTreeProver;
pub use witness::{RowProgram, Witness};
