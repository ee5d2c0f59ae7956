//! What the two timed programs share. `tools/bench_openvm.py` runs them, and compares what they print.

mod gpu_memory;
mod spans;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use eyre::Result;
use gyre_openvm_sdk::{StdIn, VmStarkProof, parse_input, public_values};
use serde_json::{Value, json};

pub use gpu_memory::PeakWatch;
pub use spans::{Interval, Spans};

#[derive(Args)]
pub struct Workload {
    pub elf: PathBuf,
    #[arg(long)]
    pub config: PathBuf,
    /// In hex, as for `gyre-openvm prove`
    #[arg(long)]
    pub input: String,
    /// The guest of the first run, which is not timed
    #[arg(long)]
    pub warm_up_elf: PathBuf,
    #[arg(long)]
    pub warm_up_input: String,
    #[arg(long, default_value_t = 1)]
    pub repeats: usize,
    /// Print the start and end of each span to standard error
    #[arg(long)]
    pub timeline: bool,
}

pub struct Timed<T> {
    pub result: T,
    pub ms: f64,
    pub intervals: Vec<Interval>,
}

impl Workload {
    /// Returns the runs after the warm-up.
    pub fn time<T>(
        &self,
        spans: &Spans,
        mut prove: impl FnMut(&Path, StdIn) -> Result<T>,
    ) -> Result<Vec<Timed<T>>> {
        let mut run = |elf: &Path, entry: &str| {
            let start = Instant::now();
            let result = prove(elf, parse_input(entry)?)?;
            let (ms, intervals) = (start.elapsed().as_secs_f64() * 1e3, spans.take(start));
            if self.timeline {
                intervals.iter().for_each(|interval| eprintln!("{interval}"));
                eprintln!("total {ms:.1}");
            }
            Ok(Timed { result, ms, intervals })
        };
        run(&self.warm_up_elf, &self.warm_up_input)?;
        (0..self.repeats).map(|_| run(&self.elf, &self.input)).collect()
    }
}

/// Has the median run's time and stages.
pub fn report<T>(
    runs: &[Timed<T>],
    proof: &VmStarkProof,
    segments: &[u64],
    peak_bytes: usize,
) -> Value {
    let mut by_time = Vec::from_iter(runs);
    by_time.sort_by(|left, right| left.ms.total_cmp(&right.ms));
    let median = by_time[(runs.len() - 1) / 2];
    json!({
        "ms": median.ms,
        "runs_ms": Vec::from_iter(runs.iter().map(|run| run.ms)),
        "stages": spans::totals(&median.intervals),
        "segments": segments,
        "public_values": hex::encode(public_values(proof)),
        "peak_bytes": peak_bytes,
    })
}
