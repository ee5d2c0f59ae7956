//! Gyre's SWIRL workloads of `docs/reference/performance.md`, timed on any of OpenVM's engines.

mod files;
mod reth;
mod runner;
mod stages;
mod vm;
mod workload;

pub use runner::{Measurement, MemoryMeter, Runner, run};
pub use workload::Arguments;
