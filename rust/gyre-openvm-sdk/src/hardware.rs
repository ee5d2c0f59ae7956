//! The device that a pipeline proves on, and how much work it keeps in flight beside it.

use std::thread;

use gyre_openvm::{Budget, Device};
use gyre_sys::free_host_bytes;

use crate::{DeviceOptions, Error, Result};

/// The zkVM counts most of this for any segment. With less it would cut one every 1,000 instructions.
const LEAST_SEGMENT_BYTES: usize = 1 << 30;

/// Open it once: pipelines may follow each other on it, but should not run at once.
#[derive(Clone)]
pub struct Hardware {
    device: Device,
    /// Threads that each write one proof's traces and then prove them.
    pub(crate) n_lanes: usize,
    /// Segments between the start of their preflight and the end of their proof.
    pub(crate) n_segments_in_flight: usize,
    segment_bytes: usize,
}

impl Hardware {
    /// A preflight takes about as long as five proofs on a GPU, and the lanes hold some more.
    pub const MOST_SEGMENTS_IN_FLIGHT: usize = 8;

    /// `segment_bytes` is the zkVM's `segmentation_max_memory`, by default that of
    /// [`fitting_segment_bytes`]. With the feature `cuda`, the options' `memory_bytes` is for all that
    /// the process has on the GPU.
    pub fn open(options: &DeviceOptions, segment_bytes: Option<usize>) -> Result<Self> {
        check_settings(options, segment_bytes)?;
        let segment_bytes = segment_bytes.map_or_else(|| fitting_segment_bytes(options), Ok)?;
        let (device, n_lanes) = open_device(options, segment_bytes)?;
        // The CPU's prover needs every core itself.
        let most = if device.name() == "cpu" { 2 } else { Self::MOST_SEGMENTS_IN_FLIGHT };
        // The host holds only a segment's records, unless it writes the traces too.
        let host_bytes = if cfg!(feature = "cuda") { segment_bytes / 4 } else { segment_bytes };
        let n_fitting = (own_host_bytes()? / host_bytes).max(1);
        let n_segments_in_flight = most.min(n_fitting).min(rayon::current_num_threads() + 1);
        Ok(Self { device, n_lanes, n_segments_in_flight, segment_bytes })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn segment_bytes(&self) -> usize {
        self.segment_bytes
    }
}

/// Refuses what [`Hardware::open`] would on any machine.
pub fn check_settings(options: &DeviceOptions, segment_bytes: Option<usize>) -> Result<()> {
    if options.ranks.is_some_and(|count| count != 1) {
        return Err(Error::invalid_input(
            "GPUs share a guest by its segments, so it takes no ranks",
        ));
    }
    if segment_bytes.is_some_and(|bytes| bytes < LEAST_SEGMENT_BYTES) {
        let least = LEAST_SEGMENT_BYTES >> 30;
        return Err(Error::invalid_input(format!(
            "a segment's memory must be at least {least}GiB"
        )));
    }
    Ok(())
}

/// OpenVM's default, or less if the memory that the traces are written in is too small for that.
pub fn fitting_segment_bytes(options: &DeviceOptions) -> Result<usize> {
    Ok(Budget::fitting_segment_bytes(bytes_beside_traces(options)?).max(LEAST_SEGMENT_BYTES))
}

/// The workers on a host divide its memory as they do its cores.
fn own_host_bytes() -> Result<usize> {
    let n_cores = thread::available_parallelism().map_or(1, usize::from);
    Ok(free_host_bytes()? / n_cores * rayon::current_num_threads().min(n_cores))
}

#[cfg(not(feature = "cuda"))]
fn bytes_beside_traces(_: &DeviceOptions) -> Result<usize> {
    own_host_bytes()
}

#[cfg(feature = "cuda")]
fn bytes_beside_traces(options: &DeviceOptions) -> Result<usize> {
    Ok(gyre_openvm::on_upstreams_gpu(options.clone())?.memory_bytes.unwrap_or(usize::MAX))
}

#[cfg(not(feature = "cuda"))]
fn open_device(options: &DeviceOptions, _segment_bytes: usize) -> Result<(Device, usize)> {
    let device = Device::open(options)?;
    let n_lanes = if device.name() == "cpu" { 1 } else { 2 };
    Ok((device, n_lanes))
}

#[cfg(feature = "cuda")]
fn open_device(options: &DeviceOptions, segment_bytes: usize) -> Result<(Device, usize)> {
    // Writing a segment's traces takes up to twice as long as proving them.
    const MOST_LANES: usize = 3;
    let whole = gyre_openvm::on_upstreams_gpu(options.clone())?;
    let budget = Budget::new(whole.memory_bytes.unwrap_or(usize::MAX), segment_bytes, MOST_LANES)?;
    let device =
        Device::open(&DeviceOptions { memory_bytes: Some(budget.proving_bytes), ..whole })?;
    Ok((device, budget.n_trace_sets))
}
