//! Times Gyre's SWIRL workloads on any of OpenVM's engines, from traces and a key that are on the
//! device. `docs/reference/performance.md` describes the workloads.

mod files;
mod reth;
mod stages;
mod vm;
mod workload;

use std::cell::Cell;

use anyhow::{Context, Result, ensure};
use harness::{median, timed_ms};
use openvm_stark_backend::p3_field::PrimeField32;
use openvm_stark_backend::prover::{
    AirProvingContext, DeviceDataTransporter, ProverBackend, ProvingContext,
};
use openvm_stark_backend::{StarkEngine, SystemParams};
use openvm_stark_sdk::config::baby_bear_poseidon2::Digest;
use serde::Serialize;
use serde_json::{Value, json};

use self::stages::{Stage, StageClock};
use self::workload::{Segments, Workload};
use crate::Config;
use crate::statement::upload;

pub use workload::Arguments;

pub trait MemoryMeter {
    fn reset(&self);

    /// The most that was in use since `reset`, above what was in use then.
    fn peak_bytes(&self) -> u64;
}

#[derive(Clone, Serialize)]
pub struct Measurement {
    settings: String,
    ms: f64,
    runs_ms: Vec<f64>,
    first_ms: f64,
    upload_ms: f64,
    peak_bytes: Option<u64>,
    /// Of the median run.
    stages: Vec<Stage>,
}

/// The report on the workload, or a list of them under `segments`. `measure` times a workload at
/// each of the settings that are to be tried. A process calls this once at most.
pub fn run(
    arguments: &Arguments,
    measure: impl Fn(&Runner) -> Result<Vec<Measurement>>,
) -> Result<Value> {
    let clock = &StageClock::install()?;
    let report = |segment| {
        let workload = arguments.make_workload(segment)?;
        let runner = Runner { arguments, workload, clock, trace_root: Cell::default() };
        runner.report(&measure(&runner)?)
    };
    match arguments.segment {
        Segments::One(segment) => report(segment),
        Segments::All => {
            let reports = (0..arguments.n_segments()?).map(report).collect::<Result<Vec<_>>>()?;
            Ok(json!({ "segments": reports }))
        }
    }
}

pub struct Runner<'a> {
    arguments: &'a Arguments,
    workload: Workload,
    clock: &'a StageClock,
    /// The commitment to the common traces, which precedes all grinding and so is repeatable.
    trace_root: Cell<Option<Digest>>,
}

impl Runner<'_> {
    pub fn params(&self) -> SystemParams {
        self.workload.keys.params().clone()
    }

    /// One warm-up, then the timed proofs. Each is verified after the clock has stopped.
    pub fn measure<E>(
        &self,
        settings: &str,
        engine: &E,
        memory: Option<&dyn MemoryMeter>,
    ) -> Result<Measurement>
    where
        E: StarkEngine<SC = Config, PB: ProverBackend<Matrix: Clone>>,
    {
        let Workload { keys, traces } = &self.workload;
        let key = engine.device().transport_pk_to_device(&keys.proving);
        let (resident, upload_ms) = timed_ms(|| upload(engine, traces));
        let resident = resident?;
        memory.inspect(|meter| meter.reset());

        let run = || -> Result<(f64, Vec<Stage>)> {
            let traces = copy_of(&resident);
            self.clock.take();
            let (proof, ms) = timed_ms(|| engine.prove(&key, traces));
            let (proof, stages) = (proof?, self.clock.take());
            keys.verify(&proof).context("OpenVM rejects its own proof")?;
            let earlier = self.trace_root.replace(Some(proof.common_main_commit));
            ensure!(
                earlier.is_none_or(|root| root == proof.common_main_commit),
                "a proof changed the traces"
            );
            Ok((ms, stages))
        };
        let (first_ms, _) = run()?;
        let mut runs = (0..self.arguments.repeats).map(|_| run()).collect::<Result<Vec<_>>>()?;
        let runs_ms: Vec<f64> = runs.iter().map(|(ms, _)| *ms).collect();
        runs.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        Ok(Measurement {
            settings: settings.to_owned(),
            ms: median(&runs_ms),
            runs_ms,
            first_ms,
            upload_ms,
            peak_bytes: memory.map(MemoryMeter::peak_bytes),
            stages: runs.swap_remove(runs.len() / 2).1,
        })
    }

    /// The fastest measurement, with what identifies the workload, and all of them under `tried`.
    fn report(&self, tried: &[Measurement]) -> Result<Value> {
        let best = tried.iter().min_by(|a, b| a.ms.total_cmp(&b.ms));
        let (best, root) = best.zip(self.trace_root.get()).context("nothing was measured")?;
        let mut report = json!(best);
        report["workload"] = json!(self.arguments.workload);
        report["log_rows"] = self.arguments.log_rows_of(&self.workload).into();
        report["key_hash"] = digest_hex(self.workload.keys.verifying.pre_hash).into();
        report["trace_root"] = digest_hex(root).into();
        report["tried"] = json!(tried);
        Ok(report)
    }
}

/// A proof consumes its traces. On a GPU the copy shares their memory.
fn copy_of<B: ProverBackend<Matrix: Clone>>(traces: &ProvingContext<B>) -> ProvingContext<B> {
    let copy = |(air_id, trace): &(usize, AirProvingContext<B>)| {
        let (cached, common) = (trace.cached_mains.clone(), trace.common_main.clone());
        (*air_id, AirProvingContext::new(cached, common, trace.public_values.clone()))
    };
    ProvingContext::new(traces.per_trace.iter().map(copy).collect())
}

/// The bytes that the proof's codec gives a digest.
fn digest_hex(digest: Digest) -> String {
    hex::encode(digest.map(|word| word.as_canonical_u32().to_le_bytes()).as_flattened())
}
