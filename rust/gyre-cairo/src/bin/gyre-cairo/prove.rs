//! Programs go through four threads, so that one runs while the traces of another are written, a
//! third is proved, and a fourth is verified and saved.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, Scope};
use std::{fs, iter};

use gyre_cairo::{
    CairoChannel, CairoProof, Error, ErrorKind, ProofFile, ProofFormat, Prover, ProverParameters,
    Result, Traces, Verdict, about_file, self_check,
};
use serde::Serialize;
use serde_json::json;

use super::arguments::Prove;
use super::log::{self, Stage, timed, with_stages};
use super::{exit_code, outputs, print};

#[derive(Default, Serialize)]
struct Report {
    device: String,
    steps: usize,
    cells: usize,
    peak_bytes: usize,
    running_ms: f64,
    traces_ms: f64,
    preprocessing_ms: f64,
    proving_ms: f64,
    verifying_ms: f64,
    writing_ms: f64,
    stages: Vec<Stage>,
    #[serde(flatten)]
    verdict: Option<Verdict>,
}

type Job<T> = Result<(T, Report)>;

pub fn prove<MC: CairoChannel>(arguments: &Prove, params: &ProverParameters) -> Result<()> {
    // The preprocessed columns take seconds, which a mistyped name should not wait for.
    if let [program] = &arguments.programs[..] {
        fs::metadata(program).map_err(|error| about_file(program, error))?;
    }
    let paths = outputs::proof_paths(arguments)?;
    let files = outputs::reserve(&paths, &arguments.programs, &arguments.run)?;
    let device = arguments.run.engine.open()?;
    let run = |program: &PathBuf| {
        let (input, running_ms) =
            timed(|| gyre_cairo::run(program, arguments.run.arguments.as_deref()))?;
        if matches!(arguments.format, ProofFormat::CairoSerde)
            && input.public_segment_context.contains(&false)
        {
            let cause = "the felt array needs a program that declares all eleven builtins";
            return Err(about_file(program, cause));
        }
        Ok((input, Report { device: device.name().into(), running_ms, ..Default::default() }))
    };
    let write_traces = |job: Job<_>| {
        let (input, report) = job?;
        let (traces, traces_ms) = timed(|| Traces::write(input, params))?;
        let (steps, cells) = (traces.n_steps(), traces.n_cells());
        Ok((traces, Report { steps, cells, traces_ms, ..report }))
    };

    thread::scope(|scope| {
        let inputs = in_thread(scope, arguments.programs.iter(), run)?;
        let traces = in_thread(scope, inputs, write_traces)?;
        // `save` verifies each proof while the next is being made.
        let mut prover = Prover::<MC>::new(&device, params)?.without_self_check();
        let proofs = in_thread(scope, traces, move |job| prove_one(&mut prover, job))?;
        let results = iter::zip(proofs, &files).map(|(job, file)| save::<MC>(job, file, arguments));
        conclude(iter::zip(&paths, results), arguments)
    })
}

/// Works at most one item ahead of the receiver, which bounds the memory.
fn in_thread<'scope, Items: IntoIterator + Send + 'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    items: Items,
    work: impl FnMut(Items::Item) -> T + Send + 'scope,
) -> Result<Receiver<T>> {
    let (sender, receiver) = sync_channel(0);
    let send_all = move || items.into_iter().map(work).try_for_each(|item| sender.send(item).ok());
    thread::Builder::new().spawn_scoped(scope, send_all).map_err(|error| {
        Error::new(ErrorKind::OutOfMemory, format!("cannot start a thread: {error}"))
    })?;
    Ok(receiver)
}

/// The traces go on to the next thread, since freeing them takes long.
fn prove_one<MC: CairoChannel>(
    prover: &mut Prover<MC>,
    job: Job<Traces>,
) -> Job<(CairoProof<MC::H>, Traces)> {
    let (traces, report) = job?;
    let ((), preprocessing_ms) = timed(|| prover.preprocess(&traces))?;
    let ((proof, stages), proving_ms) = timed(|| with_stages(|| prover.prove(&traces)))?;
    let peak_bytes = prover.peak_bytes();
    Ok(((proof, traces), Report { preprocessing_ms, proving_ms, stages, peak_bytes, ..report }))
}

fn save<MC: CairoChannel>(
    job: Job<(CairoProof<MC::H>, Traces)>,
    file: &ProofFile,
    arguments: &Prove,
) -> Result<Report> {
    let ((proof, traces), report) = job?;
    // A thread that cannot start drops them here.
    _ = thread::Builder::new().spawn(move || drop(traces));
    let (verdict, verifying_ms) = timed(|| self_check::<MC>(&proof))?;
    let ((), writing_ms) = timed(|| file.write::<MC>(&proof, arguments.format.clone()))?;
    Ok(Report { verdict: Some(verdict), verifying_ms, writing_ms, ..report })
}

fn conclude<'a>(
    results: impl Iterator<Item = (&'a PathBuf, Result<Report>)>,
    arguments: &Prove,
) -> Result<()> {
    let (n_programs, mut failures) = (arguments.programs.len(), Vec::new());
    for ((path, result), program) in results.zip(&arguments.programs) {
        let out = path.to_string_lossy();
        if let Ok(Report { verdict: Some(Verdict { weakness: Some(reason), .. }), .. }) = &result {
            log::say(&format!("warning: `gyre-cairo verify` would reject {out}: {reason}"));
        }
        match result {
            Ok(report) if arguments.json => {
                let mut line = json!(report);
                (line["out"], line["ok"]) = (out.into(), true.into());
                print(line)?;
            }
            Ok(report) => log::say(&format!("{out}: {}", summary(&report))),
            Err(error) if n_programs == 1 => return Err(error),
            Err(error) => {
                failures.push(error.kind);
                if arguments.json {
                    print(json!({"out": out, "ok": false, "error": error.to_string()}))?;
                }
                let message = format!("{} is not proved: {error}", program.display());
                log::report(&Error::new(error.kind, message));
            }
        }
    }
    // The gravest decides, so that the exit code is 1 only if each failure is a verdict.
    let Some(&kind) = failures.iter().max_by_key(|&&kind| exit_code(kind)) else { return Ok(()) };
    Err(Error::new(kind, format!("{} of {n_programs} programs failed", failures.len())))
}

fn summary(report: &Report) -> String {
    format!(
        "{} steps; running took {:.0} ms, writing traces {:.0} and proving {:.0}, in {:.2} GB",
        report.steps,
        report.running_ms,
        report.traces_ms,
        report.proving_ms,
        report.peak_bytes as f64 / 1e9
    )
}
