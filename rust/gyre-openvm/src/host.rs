//! Traces in host memory.

use gyre_sys::ffi;
use openvm_cpu_backend::merkle::CpuMerkleTree;
use openvm_cpu_backend::{CpuBackend, CpuDevice};
use openvm_stark_backend::memory_metering::ProvingMemoryConfig;
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::p3_matrix::dense::RowMajorMatrix;
use openvm_stark_backend::prover::ColMajorMatrix;
use openvm_stark_backend::prover::stacked_pcs::StackedLayout;
use openvm_stark_backend::{StarkEngine, StarkProtocolConfig, SystemParams};
use openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2CpuEngine;

use crate::backend::{Backend, view_of};
use crate::{Config, DeviceOptions, Digest, Engine, EngineDevice, Error, F, Result, refusal};

/// Stands in for `BabyBearPoseidon2CpuEngine`.
pub type GyreEngine = Engine<CpuBackend<Config>>;
pub type GyreDevice = EngineDevice<CpuBackend<Config>>;

impl Backend for CpuBackend<Config> {
    type Upstream = CpuDevice<Config>;
    type Context = ();

    fn create() -> Self {
        Self::new()
    }

    fn upstream(params: &SystemParams) -> Self::Upstream {
        CpuDevice::new(Config::default_from_params(params.clone()))
    }

    fn context(_: &Self::Upstream) -> &() {
        &()
    }

    fn memory_config(_: &Self::Upstream, config: &Config) -> ProvingMemoryConfig {
        let params = config.params().clone();
        <BabyBearPoseidon2CpuEngine as StarkEngine>::new(params).proving_memory_config()
    }

    fn view(matrix: &RowMajorMatrix<F>) -> Result<ffi::gyre_trace_view> {
        let (n_values, width) = (matrix.values.len(), matrix.width);
        if n_values == 0 || !n_values.is_multiple_of(width) {
            return Err(Error::invalid_input(format!(
                "a trace of width {width} has {n_values} values"
            )));
        }
        let view = view_of(matrix.values.as_ptr(), n_values / width, width);
        Ok(ffi::gyre_trace_view { layout: ffi::GYRE_ROW_MAJOR, ..view })
    }

    fn await_traces(_: &Self::Upstream) -> Result<()> {
        Ok(())
    }

    /// The codeword and its tree stay on Gyre's device. The data that is returned holds only the
    /// root, so it serves any `GyreEngine` but none of upstream's.
    fn commit(
        _: &Self::Upstream,
        _: &[&RowMajorMatrix<F>],
        by_gyre: impl FnOnce() -> Result<Digest>,
    ) -> Result<(Digest, Self::PcsData)> {
        let root = by_gyre()?;
        let layout = StackedLayout::new(0, 0, Vec::new()).map_err(refusal)?;
        // SAFETY: a tree that is not over its matrix gives wrong openings, but harms no memory.
        let tree = unsafe {
            CpuMerkleTree::from_raw_parts(RowMajorMatrix::new(Vec::new(), 1), vec![vec![root]], 1)
        };
        Ok((root, Self::PcsData::new(layout, ColMajorMatrix::new(vec![F::ZERO], 1), tree)))
    }

    fn root_of(data: &Self::PcsData) -> Result<Digest> {
        data.commit().map_err(refusal)
    }

    fn share_of(whole: DeviceOptions) -> Result<DeviceOptions> {
        Ok(whole)
    }
}
