//! An OpenVM [`StarkEngine`](openvm_stark_backend::StarkEngine) that proves with Gyre, on a GPU or
//! the CPU. The manual is `docs/integrations/openvm.md`.
//!
//! [`GyreEngine`] replaces `BabyBearPoseidon2CpuEngine`, and with the feature `cuda`,
//! `GyreGpuEngine` replaces `BabyBearPoseidon2GpuEngine`. Each has the same backend type as the
//! engine that it replaces, so AIRs, keys and the code that generates traces stay as they are.
//! *Upstream* means OpenVM's own crates.

mod backend;
mod budget;
mod device;
mod engine;
#[cfg(feature = "cuda")]
mod gpu;
mod host;
mod self_check;
mod session;
mod shared;
mod tables;
mod transcript;
#[cfg(feature = "zkvm")]
mod zkvm;

pub use backend::Backend;
pub use budget::{Budget, DEFAULT_SEGMENT_BYTES};
pub use device::{EngineDevice, Openings};
pub use engine::Engine;
#[cfg(feature = "cuda")]
pub use gpu::{GpuMemory, GyreGpuDevice, GyreGpuEngine, gpu_memory, on_upstreams_gpu};
pub use gyre_sys::{Compilation, Device, DeviceOptions, Error, ErrorKind, Result};
pub use host::{GyreDevice, GyreEngine};
pub use shared::release_shared_device;
pub use tables::{check, export};
pub use transcript::GyreTranscript;
#[cfg(feature = "zkvm")]
pub use zkvm::GyreBuilder;

use openvm_stark_backend::prover;
use openvm_stark_sdk::config::baby_bear_poseidon2::{BabyBearPoseidon2Config as Config, Digest, F};

type Key<B> = prover::DeviceMultiStarkProvingKey<B>;
type Traces<B> = prover::ProvingContext<B>;

fn refusal(error: impl ToString) -> Error {
    Error::invalid_input(error.to_string())
}
