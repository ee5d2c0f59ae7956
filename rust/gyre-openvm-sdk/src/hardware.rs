//! The devices that a pipeline proves on, and how much work it keeps in flight beside them.

use gyre_openvm::Device;
use gyre_sys::free_host_bytes;

use crate::{DeviceOptions, Error, Result};

/// Open it once: pipelines may follow each other on it, but should not run at once.
#[derive(Clone)]
pub struct Hardware {
    /// Each has a stream and a pool of its own, so that one's kernels fill the gaps that another's
    /// round trips leave.
    pub(crate) provers: Vec<Device>,
    /// Threads that each write one proof's traces and then prove them.
    pub(crate) n_lanes: usize,
    /// Segments between the start of their preflight and the end of their proof.
    pub(crate) n_segments_in_flight: usize,
    pub(crate) segment_bytes: usize,
}

/// Below this, the tables that every segment has leave no room for instructions.
const LEAST_SEGMENT_BYTES: usize = 256 << 20;

/// Refuses what [`Hardware::open`] would on any machine.
pub fn check_settings(options: &DeviceOptions, segment_bytes: usize) -> Result<()> {
    if options.ranks.is_some_and(|count| count != 1) {
        return Err(Error::invalid_input(
            "GPUs share a guest by its segments, so it takes no ranks",
        ));
    }
    if segment_bytes < LEAST_SEGMENT_BYTES {
        let least = LEAST_SEGMENT_BYTES >> 20;
        return Err(Error::invalid_input(format!(
            "a segment's memory must be at least {least}MiB"
        )));
    }
    Ok(())
}

fn knob(name: &str, usual: usize) -> usize {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

impl Hardware {
    /// A preflight takes about as long as five proofs on a GPU, and the lanes hold some more.
    pub const MOST_SEGMENTS_IN_FLIGHT: usize = 8;

    /// `segment_bytes` is the zkVM's `segmentation_max_memory`. With the feature `cuda`, the options'
    /// `memory_bytes` is for all that the process has on the GPU.
    pub fn open(options: &DeviceOptions, segment_bytes: usize) -> Result<Self> {
        check_settings(options, segment_bytes)?;
        let (provers, n_lanes) = open_provers(options, segment_bytes)?;
        // The CPU's prover needs every core itself.
        let most = if provers[0].name() == "cpu" { 2 } else { Self::MOST_SEGMENTS_IN_FLIGHT };
        // The host holds only a segment's records, unless it writes the traces too.
        let host_bytes = if cfg!(feature = "cuda") { segment_bytes / 4 } else { segment_bytes };
        let n_fitting = free_host_bytes()? / host_bytes;
        let n_segments_in_flight =
            knob("X_WINDOW", most.min(n_fitting).min(rayon::current_num_threads() + 1).max(1));
        Ok(Self { provers, n_lanes, n_segments_in_flight, segment_bytes })
    }

    pub fn device(&self) -> &Device {
        &self.provers[0]
    }
}

#[cfg(not(feature = "cuda"))]
fn open_provers(options: &DeviceOptions, _segment_bytes: usize) -> Result<(Vec<Device>, usize)> {
    let device = Device::open(options)?;
    let n_lanes = if device.name() == "cpu" { 1 } else { 2 };
    Ok((vec![device], n_lanes))
}

#[cfg(feature = "cuda")]
fn open_provers(options: &DeviceOptions, segment_bytes: usize) -> Result<(Vec<Device>, usize)> {
    const MOST_LANES: usize = 3;
    let whole = gyre_openvm::on_upstreams_gpu(options.clone())?;
    let total_bytes = whole.memory_bytes.unwrap_or(usize::MAX);
    let budget = gyre_openvm::Budget::new(total_bytes, segment_bytes, knob("X_LANES", MOST_LANES))?;
    let n_provers = knob("X_PROVERS", 1);
    let each = DeviceOptions { memory_bytes: Some(budget.proving_bytes / n_provers), ..whole };
    let provers = (0..n_provers).map(|_| Device::open(&each));
    Ok((provers.collect::<Result<_>>()?, budget.n_trace_sets))
}
