//! An OpenVM [`StarkEngine`](openvm_stark_backend::StarkEngine) that proves with Gyre, on a GPU or
//! the CPU. The manual is `docs/integrations/openvm.md`.
//!
//! [`GyreEngine`] replaces `BabyBearPoseidon2CpuEngine`. It has the same backend type, so AIRs,
//! keys and the code that generates traces stay as they are. *Upstream* means OpenVM's own crates.

mod device;
mod engine;
mod self_check;
mod session;
mod tables;
mod transcript;
#[cfg(feature = "zkvm")]
mod zkvm;

pub use device::{GyreDevice, Openings};
pub use engine::GyreEngine;
pub use gyre_sys::{Compilation, Device, DeviceOptions, Error, ErrorKind, Result};
pub use tables::{check, export};
pub use transcript::GyreTranscript;
#[cfg(feature = "zkvm")]
pub use zkvm::GyreBuilder;

use openvm_stark_backend::{p3_matrix, prover};
use openvm_stark_sdk::config::baby_bear_poseidon2::{BabyBearPoseidon2Config as Config, Digest, F};

type Backend = openvm_cpu_backend::CpuBackend<Config>;
type Matrix = p3_matrix::dense::RowMajorMatrix<F>;
type PcsData = <Backend as prover::ProverBackend>::PcsData;
type Key = prover::DeviceMultiStarkProvingKey<Backend>;
type Traces = prover::ProvingContext<Backend>;
