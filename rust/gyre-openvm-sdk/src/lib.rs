//! Proves an OpenVM guest with Gyre, from its ELF to the aggregated proof. The manual is
//! `docs/integrations/openvm-guests.md`. *Upstream* means OpenVM's own crates.
//!
//! Upstream's code executes the guest and writes the traces. A [`Pipeline`] does that for several
//! segments at once, so that the device is never waiting for one core.

mod aggregation;
mod execution;
#[cfg(feature = "cuda")]
mod fitted_memory;
mod guest;
mod hardware;
mod inputs;
mod keys;
mod lanes;
mod memory;
mod pipeline;
mod preflight;
mod proof_file;
mod run;
mod tree;
#[cfg(not(feature = "cuda"))]
mod verifier;

pub use guest::GUEST_FAILS;
pub use gyre_openvm::{
    Compilation, DEFAULT_SEGMENT_BYTES, DeviceOptions, Error, ErrorKind, Result,
};
pub use hardware::{Hardware, check_settings, fitting_segment_bytes};
pub use inputs::{Config, Executable, parse_input, read_config, read_elf, read_input};
pub use openvm_sdk::StdIn;
pub use openvm_verify_stark_host::VmStarkProof;
pub use pipeline::Pipeline;
pub use proof_file::{encode_baseline, encode_proof, read_proof};
pub use run::{Part, Proved, Run, public_values};
pub use tree::{Node, Provers, prove_tree};
#[cfg(not(feature = "cuda"))]
pub use verifier::verify;

use openvm_circuit::arch::{VirtualMachine, VmBuilder};
use openvm_sdk::{F, SC};
use openvm_stark_backend::prover::{DeviceMultiStarkProvingKey, ProvingContext};

/// Where the traces are written.
#[cfg(feature = "cuda")]
type Backend = openvm_cuda_backend::GpuBackend;
#[cfg(not(feature = "cuda"))]
type Backend = openvm_cpu_backend::CpuBackend<SC>;

#[cfg(feature = "cuda")]
type Builder = fitted_memory::FittedBuilder;
#[cfg(not(feature = "cuda"))]
type Builder = gyre_openvm::GyreBuilder<openvm_sdk_config::SdkVmCpuBuilder>;

type Engine = gyre_openvm::Engine<Backend>;
type Machine = VirtualMachine<Engine, Builder>;
type Arena = <Builder as VmBuilder<Engine>>::RecordArena;
type DeviceKey = DeviceMultiStarkProvingKey<Backend>;
type Traces = ProvingContext<Backend>;
type Proof = openvm_stark_backend::proof::Proof<SC>;

/// For a step that no input should be able to break.
fn fault(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Internal, format!("OpenVM's code failed: {cause}"))
}

/// Starts a thread. `work` must catch its own panics, as nobody may be there to join it.
fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<std::thread::JoinHandle<T>> {
    // Upstream builds its AIRs and their traces in large frames.
    const STACK_BYTES: usize = 64 << 20;
    let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
    builder.spawn(work).map_err(gyre_program::error::refused_thread)
}
