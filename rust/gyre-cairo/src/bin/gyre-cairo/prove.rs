//! Programs go through a pipeline: some run while one is proved, and another is verified and saved.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;
use std::time::Duration;
use std::{fs, iter, mem, thread};

use gyre_cairo::{
    CairoChannel, CairoProof, Error, Growth, ProofFile, ProofFormat, Prover, ProverParameters,
    Result, Traces, Verdict, about_file, self_check,
};
use serde::Serialize;
use serde_json::json;

use super::arguments::Prove;
use super::log::{self, Stage, timed, with_stages};
use super::runs::{Runs, refused_thread};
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
    // A mistyped name should not wait for the device.
    if let [program] = &arguments.programs[..] {
        fs::metadata(program).map_err(|error| about_file(program, error))?;
    }
    let paths = outputs::proof_paths(arguments)?;
    let files = outputs::reserve(&paths, &arguments.programs, &arguments.run)?;
    let (programs, given, own_params) =
        (arguments.programs.clone(), arguments.run.arguments.clone(), *params);
    let needs_all_builtins = matches!(arguments.format, ProofFormat::CairoSerde);
    let runs = Runs::start(programs.len(), move |index, pause| {
        run(&programs[index], given.as_deref(), &own_params, needs_all_builtins, pause)
    })?;

    let device = arguments.run.engine.open()?;
    // A prover on the CPU needs every core itself. Beside a GPU, it and `save` take one each.
    if device.name() != "cpu" {
        let n_cores = thread::available_parallelism().map_or(1, NonZero::get);
        runs.add_threads(n_cores.saturating_sub(2).min(files.len()).saturating_sub(1))?;
    }
    // `save` verifies each proof while the next is being made.
    let mut prover = Prover::<MC>::new(&device, params)?.without_self_check();
    // The CPU takes seconds over this, which the message about a bad file should not wait for.
    let patience = Duration::from_millis(if device.name() == "cpu" { 100 } else { 0 });
    let mut early_ms = 0.0;
    if !runs.has_next_within(patience) {
        early_ms = timed(|| prover.preprocess_early())?.1;
    }
    let prove = move |job: Job<Traces>| {
        let (traces, mut report) = job?;
        report.device = device.name().into();
        report.preprocessing_ms = mem::take(&mut early_ms);
        prove_one(&mut prover, &traces, report)
    };

    thread::scope(|scope| {
        let (sender, proofs) = sync_channel(1);
        let prove_all = move || runs.map(prove).try_for_each(|job| sender.send(job).ok());
        thread::Builder::new().spawn_scoped(scope, prove_all).map_err(refused_thread)?;
        let results = iter::zip(proofs, &files).map(|(job, file)| save::<MC>(job, file, arguments));
        conclude(iter::zip(&paths, results), arguments)
    })
}

fn run(
    program: &Path,
    arguments: Option<&Path>,
    params: &ProverParameters,
    needs_all_builtins: bool,
    pause: &dyn Fn(Growth),
) -> Job<Traces> {
    let (input, running_ms) = timed(|| gyre_cairo::run_with_pauses(program, arguments, pause))?;
    if needs_all_builtins && input.public_segment_context.contains(&false) {
        let cause = "the felt array needs a program that declares all eleven builtins";
        return Err(about_file(program, cause));
    }
    let (traces, traces_ms) = timed(|| Traces::write(input, params))?;
    let (steps, cells) = (traces.n_steps(), traces.n_cells());
    Ok((traces, Report { steps, cells, running_ms, traces_ms, ..Default::default() }))
}

fn prove_one<MC: CairoChannel>(
    prover: &mut Prover<MC>,
    traces: &Traces,
    mut report: Report,
) -> Job<CairoProof<MC::H>> {
    report.preprocessing_ms += timed(|| prover.preprocess(traces))?.1;
    let ((proof, stages), proving_ms) = timed(|| with_stages(|| prover.prove(traces)))?;
    Ok((proof, Report { proving_ms, stages, peak_bytes: prover.peak_bytes(), ..report }))
}

fn save<MC: CairoChannel>(
    job: Job<CairoProof<MC::H>>,
    file: &ProofFile,
    arguments: &Prove,
) -> Result<Report> {
    let (proof, report) = job?;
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
        "{} steps; running took {:.0} ms, and the traces and the proof {:.0}, in {:.2} GB",
        report.steps,
        report.running_ms,
        report.traces_ms + report.proving_ms,
        report.peak_bytes as f64 / 1e9
    )
}
