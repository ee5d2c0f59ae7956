//! The jobs of `batch`. Gyre's jobs library does all else, as it does for `gyre batch`.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::ValueEnum;
use gyre_cairo::terminal::say;
use gyre_cairo::{
    Arguments, Bootloader, Device, DeviceOptions, Error, Result, about_file,
    parse_program_hash_function, refused_thread,
};
use gyre_sys::batch::{self, JobFiles, JobKind, JobLine, JobOutcome};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::arguments::Batch;
use super::job::{Job, ProofSettings, RunSettings, SidePaths};
use super::provers::{self, Provers};
use super::terminal::print;

/// The keys are named after the flags of `prove`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    task: PathBuf,
    out: PathBuf,
    #[serde(rename = "id")]
    _id: Option<IgnoredAny>,
    arguments: Option<Value>,
    bootloader: Option<PathBuf>,
    program_hash_function: Option<String>,
    layout: Option<String>,
    max_steps: Option<usize>,
    max_cells: Option<usize>,
    params: Option<PathBuf>,
    format: Option<String>,
    recursive: Option<bool>,
    program_output: Option<PathBuf>,
    fact_topologies: Option<PathBuf>,
    save_input: Option<PathBuf>,
}

struct Jobs<'a> {
    flags: &'a Batch,
    provers: OnceLock<Provers>,
}

pub fn batch(flags: &Batch) -> Result<()> {
    let jobs = Jobs { flags, provers: OnceLock::new() };
    if let Some(socket) = flags.worker_socket {
        return batch::serve(&jobs, socket);
    }
    // A wrong call is refused before any worker starts.
    if let Some(path) = flags.proof.params.as_ref().filter(|path| path.exists() && !path.is_file())
    {
        return Err(about_file(path, "each job reads it, so it must be a regular file"));
    }
    flags.proof.read()?;
    // The number follows the last word. After a `--` it would be taken for an operand.
    let mut words = Vec::from_iter(env::args_os());
    if let Some(end_of_flags) = words.iter().position(|word| word == "--") {
        words.splice(end_of_flags.., ["-".into()]);
    }
    words.push("--worker-socket".into());
    batch::Batch {
        jobs: &flags.jobs,
        report: flags.report.as_deref(),
        device: flags.engine.options(),
        workers: flags.workers,
        timeout_seconds: flags.timeout,
        worker_command: words,
        on_result: |line| print(line).is_ok(),
        log: |message| say(&format!("gyre-cairo: {message}")),
    }
    .run(&jobs)
}

fn named<T: ValueEnum>(key: &str, name: Option<String>) -> Result<Option<T>> {
    let wrong = |name| Error::invalid_input(format!("there is no {key} {name:?}"));
    name.map(|name| T::from_str(&name, false).map_err(|_| wrong(name))).transpose()
}

impl Jobs<'_> {
    /// Returns the path of its proof too.
    fn job_of(&self, JobLine { text, folder }: JobLine) -> Result<(Job, PathBuf)> {
        let line: Line = serde_json::from_str(text).map_err(|error| {
            // The library knows the line's number, and serde would call each the first.
            Error::invalid_input(error.to_string().replace(" at line 1 column", " at column"))
        })?;
        let beside = |path: Option<PathBuf>| path.map(|path| folder.join(path));
        let Batch { run, proof, .. } = self.flags;
        let recursive = line.recursive.unwrap_or(proof.recursive);
        // The flags may be for the other jobs of a batch that has both kinds.
        let inherits = recursive == proof.recursive;
        let bootloader = line.bootloader.map(|word| match Bootloader::of_word(&word, folder) {
            Bootloader::File(path) => Path::new(".").join(path),
            _ => word,
        });
        let hash = line.program_hash_function.as_deref().map(parse_program_hash_function);
        let run = RunSettings {
            bootloader: bootloader.or(run.bootloader.clone().filter(|_| inherits)),
            program_hash_function: hash
                .transpose()
                .map_err(Error::invalid_input)?
                .or(run.program_hash_function),
            layout: named("layout", line.layout)?.or(run.layout.filter(|_| inherits)),
            max_steps: line.max_steps.unwrap_or(run.max_steps),
            max_cells: line.max_cells.unwrap_or(run.max_cells),
        };
        let proof = ProofSettings {
            params: beside(line.params).or(proof.params.clone().filter(|_| inherits)),
            format: named("format", line.format)?.or(proof.format.clone().filter(|_| inherits)),
            recursive,
        };
        let sides = SidePaths {
            program_output: beside(line.program_output),
            fact_topologies: beside(line.fact_topologies),
            save_input: beside(line.save_input),
        };
        let arguments = line.arguments.map(|given| match given {
            Value::String(word) => Arguments::File(folder.join(word)),
            Value::Number(number) => Arguments::Values(number.to_string()),
            json => Arguments::Json(json.to_string()),
        });
        Ok((
            Job::new(&folder.join(line.task), arguments, &run, &proof.read()?, &sides)?,
            folder.join(line.out),
        ))
    }
}

impl JobKind for Jobs<'_> {
    fn common_inputs(&self) -> Vec<PathBuf> {
        self.flags.proof.params.iter().chain(&self.flags.run.bootloader).cloned().collect()
    }

    fn read(&self, line: JobLine) -> Result<JobFiles> {
        let (job, out) = self.job_of(line)?;
        let outputs = [out].into_iter().chain(job.sides.iter().map(|(_, path)| path.clone()));
        Ok(JobFiles { outputs: outputs.collect(), settings: job.settings(), inputs: job.inputs })
    }

    fn open(&self, options: &DeviceOptions, n_threads: usize) -> Result<Device> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build_global();
        pool.map_err(refused_thread)?;
        let device = Device::open(options)?;
        Ok(self.provers.get_or_init(|| Provers::new(device)).device.clone())
    }

    fn prove(&self, line: JobLine, begin_stage: &dyn Fn(&str)) -> Result<JobOutcome> {
        let (job, out) = self.job_of(line)?;
        provers::prepare(&job);
        begin_stage("running");
        let ran = job.run(&|_| {})?;
        begin_stage("proving");
        let proved = self.provers.get().expect("the device is open").prove(&job, ran)?;
        begin_stage("verifying");
        let (contents, report) = proved.finish()?;
        let notes = Vec::from_iter(report.warning(&out.to_string_lossy()));
        Ok(JobOutcome { contents, result: json!(report).to_string(), notes })
    }
}
