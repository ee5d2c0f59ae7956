//! The backend's peak of device memory. Its allocator tells that only as a metric, after each
//! stage.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, anyhow};
use metrics::{
    Counter, Gauge, GaugeFn, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit,
};
use openvm_cuda_common::memory_manager::MemTracker;
use openvm_oracle::bench::MemoryMeter;

const PEAK_OF_STAGE: &str = "gpu_mem.local_peak_bytes";

#[derive(Default)]
struct Levels {
    at_reset: AtomicU64,
    highest: AtomicU64,
}

#[derive(Clone, Default)]
pub struct AllocatorMeter(Arc<Levels>);

impl AllocatorMeter {
    /// A process has one at most.
    pub fn install() -> Result<Self> {
        let meter = Self::default();
        metrics::set_global_recorder(meter.clone()).map_err(|error| anyhow!("{error}"))?;
        Ok(meter)
    }
}

impl MemoryMeter for AllocatorMeter {
    fn reset(&self) {
        let Levels { at_reset, highest } = &*self.0;
        highest.store(0, Ordering::Relaxed);
        // A peak that was just reset is the present use.
        MemTracker::start_and_reset_peak("gyre").emit_metrics();
        at_reset.store(highest.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    fn peak_bytes(&self) -> u64 {
        self.0.highest.load(Ordering::Relaxed) - self.0.at_reset.load(Ordering::Relaxed)
    }
}

impl GaugeFn for Levels {
    fn increment(&self, _: f64) {
        unreachable!("the allocator only sets its peak");
    }

    fn decrement(&self, _: f64) {
        unreachable!("the allocator only sets its peak");
    }

    fn set(&self, bytes: f64) {
        self.highest.fetch_max(bytes as u64, Ordering::Relaxed);
    }
}

impl Recorder for AllocatorMeter {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, _: &Key, _: &Metadata) -> Counter {
        Counter::noop()
    }

    fn register_gauge(&self, key: &Key, _: &Metadata) -> Gauge {
        if key.name() == PEAK_OF_STAGE { Gauge::from_arc(self.0.clone()) } else { Gauge::noop() }
    }

    fn register_histogram(&self, _: &Key, _: &Metadata) -> Histogram {
        Histogram::noop()
    }
}
