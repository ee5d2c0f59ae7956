//! Tasks go through a pipeline: some run while one is proved, and another is verified and saved.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::Duration;
use std::{fs, iter, mem, thread};

use gyre_cairo::{Error, Result};
use gyre_program::error::{about_file, refused_thread};
use gyre_program::outputs::{OutputFile, write};
use gyre_program::terminal::{print, say};
use gyre_program::{caught, exit_code};
use serde_json::json;

use super::arguments::Prove;
use super::job::{Job, Ran};
use super::outputs;
use super::provers::{self, Proved, Provers};
use super::report::Report;
use super::runs::Runs;
use super::timing::timed;

pub fn prove(arguments: &Prove) -> Result<()> {
    // A mistyped name should not wait for the device.
    if let [task] = &arguments.tasks[..] {
        fs::metadata(task).map_err(|error| about_file(task, error))?;
    }
    let kind = arguments.proof.read()?;
    let job_of = |task: &PathBuf| arguments.flags.job(task, &kind, &arguments.sides);
    let jobs: Arc<[Result<Job>]> = arguments.tasks.iter().map(job_of).collect();
    let Some(first) = jobs.iter().flatten().next() else {
        return jobs[0].as_ref().map(drop).map_err(Clone::clone);
    };
    let paths = outputs::proof_paths(arguments)?;
    let files = outputs::reserve(
        iter::zip(jobs.iter().map(|job| job.as_ref().ok()), paths.iter().map(Some)),
        &arguments.tasks,
    )?;
    if first.is_recursive() && arguments.sides.program_output.is_none() && !arguments.json {
        say("note: a recursive proof is verified with its output, which --program-output writes");
    }
    let shared = Arc::clone(&jobs);
    let runs = Runs::start(jobs.len(), move |index, pause| {
        caught(|| shared[index].as_ref().map_err(Clone::clone)?.run(pause))
    })?;
    provers::prepare(first);

    let provers = Provers::new(arguments.device.open()?);
    let is_cpu = provers.device.name() == "cpu";
    // A prover on the CPU needs every core itself. Beside a GPU, it and `save` take one each.
    if !is_cpu {
        let n_cores = thread::available_parallelism().map_or(1, NonZero::get);
        runs.add_threads(n_cores.saturating_sub(2).min(jobs.len()).saturating_sub(1))?;
    }
    // The CPU takes seconds over this, which the message about a bad file should not wait for.
    let patience = Duration::from_millis(if is_cpu { 100 } else { 0 });
    let mut early_ms = 0.0;
    if !runs.has_next_within(patience) {
        early_ms = timed(|| provers.preprocess_early(first))?.1;
    }
    let prove = move |(ran, job): (Result<Ran>, &Result<Job>)| {
        let (mut ran, job) = (ran?, job.as_ref().map_err(Clone::clone)?);
        ran.report.preprocessing_ms = mem::take(&mut early_ms);
        caught(|| provers.prove(job, ran))
    };

    thread::scope(|scope| {
        let (sender, proofs) = sync_channel(1);
        let prove_all =
            || runs.zip(&jobs[..]).map(prove).try_for_each(move |job| sender.send(job).ok());
        thread::Builder::new().spawn_scoped(scope, prove_all).map_err(refused_thread)?;
        let results =
            iter::zip(proofs, &files).map(|(proved, files)| caught(|| save(proved?, files)));
        conclude(iter::zip(&paths, results), arguments)
    })
}

fn save(proved: Proved, files: &[OutputFile]) -> Result<Report> {
    let (contents, mut report) = proved.finish()?;
    report.writing_ms += timed(|| write(files, &contents))?.1;
    Ok(report)
}

fn conclude<'a>(
    results: impl Iterator<Item = (&'a PathBuf, Result<Report>)>,
    arguments: &Prove,
) -> Result<()> {
    let (n_tasks, mut failures) = (arguments.tasks.len(), Vec::new());
    for ((path, result), task) in results.zip(&arguments.tasks) {
        let out = path.to_string_lossy();
        if let Some(warning) = result.as_ref().ok().and_then(|report| report.warning(&out)) {
            say(&warning);
        }
        match result {
            Ok(report) if arguments.json => {
                let mut line = json!(report);
                (line["out"], line["ok"]) = (out.into(), true.into());
                print(line)?;
            }
            Ok(report) => say(&format!("{out}: {}", report.summary())),
            Err(error) if n_tasks == 1 => return Err(error),
            Err(error) => {
                failures.push(error.kind);
                if arguments.json {
                    print(json!({"out": out, "ok": false, "error": error.to_string()}))?;
                }
                let message = format!("{} is not proved: {error}", task.display());
                say(&format!("gyre-cairo: {message}"));
            }
        }
    }
    // The gravest decides, so that the exit code is 1 only if each failure is a verdict.
    let Some(&kind) = failures.iter().max_by_key(|&&kind| exit_code(kind)) else { return Ok(()) };
    Err(Error::new(kind, format!("{} of {n_tasks} tasks failed", failures.len())))
}
