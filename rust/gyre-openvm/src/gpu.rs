//! The `cuda` feature: traces that upstream's CUDA code has written, in the GPU's memory.

use gyre_sys::ffi;
use openvm_cuda_backend::base::DeviceMatrix;
use openvm_cuda_backend::{BabyBearPoseidon2GpuEngine, GpuBackend, GpuDevice};
use openvm_cuda_common::common::get_device;
use openvm_cuda_common::stream::GpuDeviceCtx;
use openvm_stark_backend::memory_metering::ProvingMemoryConfig;
use openvm_stark_backend::prover::{MatrixDimensions, TraceCommitter};
use openvm_stark_backend::{StarkEngine, SystemParams};

use crate::backend::{Backend, view_of};
use crate::budget::{Budget, DEFAULT_SEGMENT_BYTES};
use crate::{Config, DeviceOptions, Digest, Engine, EngineDevice, Error, ErrorKind, F, Result};

/// Stands in for `BabyBearPoseidon2GpuEngine`. Its traces must be written on its own device's
/// stream, or else be finished.
pub type GyreGpuEngine = Engine<GpuBackend>;
pub type GyreGpuDevice = EngineDevice<GpuBackend>;

fn fault(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Device, format!("in OpenVM's CUDA code: {error}"))
}

/// Of the GPU that upstream's memory is on, by the driver's count.
#[derive(Clone, Copy, Debug, Default)]
pub struct GpuMemory {
    pub free_bytes: usize,
    pub total_bytes: usize,
}

pub fn gpu_memory() -> Result<GpuMemory> {
    // The runtime is upstream's, which offers no call for this.
    unsafe extern "C" {
        fn cudaMemGetInfo(free_bytes: *mut usize, total_bytes: *mut usize) -> i32;
    }
    let mut memory = GpuMemory::default();
    // SAFETY: both results have a place.
    let status = unsafe { cudaMemGetInfo(&raw mut memory.free_bytes, &raw mut memory.total_bytes) };
    openvm_cuda_common::error::check(status).map(|()| memory).map_err(fault)
}

/// The options for the GPU that upstream's memory is on. They have a budget for all of the process's
/// memory there: the given one, or what is free if that is less.
pub fn on_upstreams_gpu(given: DeviceOptions) -> Result<DeviceOptions> {
    let choice = format!("gpu:{}", get_device().map_err(fault)?);
    if !["auto", "gpu", &choice].contains(&given.choice.as_str()) || given.ranks.unwrap_or(1) > 1 {
        return Err(Error::invalid_input(format!(
            "OpenVM writes its traces on {choice}, so that alone must prove them: \
             CUDA_VISIBLE_DEVICES chooses it"
        )));
    }
    let memory_bytes = Some(given.memory_bytes.unwrap_or(usize::MAX).min(gpu_memory()?.free_bytes));
    Ok(DeviceOptions { choice, memory_bytes, ..given })
}

impl Backend for GpuBackend {
    type Upstream = GpuDevice;
    type Context = GpuDeviceCtx;

    fn create() -> Self {
        Self::default()
    }

    fn upstream(params: &SystemParams) -> GpuDevice {
        BabyBearPoseidon2GpuEngine::new(params.clone()).device().clone()
    }

    fn context(upstream: &GpuDevice) -> &GpuDeviceCtx {
        &upstream.device_ctx
    }

    fn memory_config(upstream: &GpuDevice, config: &Config) -> ProvingMemoryConfig {
        upstream.prover_config().proving_memory_config(config)
    }

    fn view(matrix: &DeviceMatrix<F>) -> Result<ffi::gyre_trace_view> {
        if matrix.buffer().is_empty() {
            return Err(Error::invalid_input("a trace has no values"));
        }
        let view = view_of(matrix.buffer().as_ptr(), matrix.height(), matrix.width());
        let (layout, memory) = (ffi::GYRE_COLUMN_MAJOR, ffi::GYRE_GPU_MEMORY);
        Ok(ffi::gyre_trace_view { layout, memory, ..view })
    }

    fn await_traces(upstream: &GpuDevice) -> Result<()> {
        upstream.device_ctx.stream.synchronize().map_err(fault)
    }

    /// Only upstream can make its `PcsData`. Gyre commits again when a proof first needs it.
    fn commit(
        upstream: &GpuDevice,
        traces: &[&DeviceMatrix<F>],
        _: impl FnOnce() -> Result<Digest>,
    ) -> Result<(Digest, Self::PcsData)> {
        TraceCommitter::<Self>::commit(upstream, traces).map_err(fault)
    }

    fn root_of(data: &Self::PcsData) -> Result<Digest> {
        Ok(data.tree().root())
    }

    fn share_of(whole: DeviceOptions) -> Result<DeviceOptions> {
        let whole = on_upstreams_gpu(whole)?;
        let budget = |bytes| Budget::new(bytes, DEFAULT_SEGMENT_BYTES, 1);
        let budget = whole.memory_bytes.map(budget).transpose()?;
        Ok(DeviceOptions { memory_bytes: budget.map(|budget| budget.proving_bytes), ..whole })
    }
}
