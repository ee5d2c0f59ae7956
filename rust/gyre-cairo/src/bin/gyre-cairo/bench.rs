//! `bench` times warm proofs of one task. A Cairo proof is timed from the prover input, and a
//! recursive one from the task's file. Neither time includes verifying, as the peers' do not.

use std::iter;
use std::time::Instant;

use gyre_cairo::{Result, compile_kernels};
use serde_json::json;

use super::arguments::Bench;
use super::job::SidePaths;
use super::outputs;
use super::provers::Provers;
use super::report::Report;
use super::timing::milliseconds_since;
use gyre_program::terminal::print;

pub fn bench(arguments: &Bench) -> Result<()> {
    let mut job =
        arguments.flags.job(&arguments.task, &arguments.proof.read()?, &SidePaths::default())?;
    job.sides.clear();
    let files = outputs::reserve(iter::once((Some(&job), arguments.export.as_ref())), &[])?;
    let provers = Provers::new(arguments.device.open()?);

    let ran = job.run(&|_| {})?;
    let start = Instant::now();
    compile_kernels(&provers.device)?;
    let first = provers.prove(&job, ran)?;
    let cold_ms = milliseconds_since(start);
    let (mut contents, _) = first.finish()?;
    let mut runs = Vec::new();
    for _ in 0..arguments.repeats {
        let start = Instant::now();
        let proved = provers.prove(&job, job.run(&|_| {})?)?;
        let whole_ms = milliseconds_since(start);
        let report: Report;
        (contents, report) = proved.finish()?;
        let from_input_ms = report.preprocessing_ms + report.ms_from_input();
        runs.push((if job.is_recursive() { whole_ms } else { from_input_ms }, report));
    }
    gyre_program::outputs::write(&files[0], &contents)?;

    let runs_ms: Vec<_> = runs.iter().map(|(ms, _)| *ms).collect();
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (ms, report) = &runs[runs.len() / 2];
    let mut line = json!(report);
    (line["ms"], line["runs_ms"], line["cold_ms"]) = (json!(ms), json!(runs_ms), json!(cold_ms));
    print(line)
}
