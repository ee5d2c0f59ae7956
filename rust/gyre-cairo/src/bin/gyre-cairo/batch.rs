//! The jobs of `batch` and `worker`. Gyre's jobs library does all else, as it does for `gyre batch`.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::ValueEnum;
use gyre_cairo::{
    Arguments, Bootloader, Device, DeviceOptions, Error, Result, parse_program_hash_function,
};
use gyre_program::error::about_file;
use gyre_program::flags::WorkerFlags;
use gyre_program::jobs::{self, absolute_text, parsed};
use gyre_sys::batch::{JobFiles, JobKind, JobLine, JobOutcome};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::arguments::Batch;
use super::job::{Job, ProofSettings, RunSettings, SidePaths};
use super::provers::{self, Provers};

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

/// The settings are for jobs that give none.
#[derive(Default)]
struct Jobs {
    run: RunSettings,
    proof: ProofSettings,
    provers: OnceLock<Provers>,
}

pub fn batch(arguments: &Batch) -> Result<()> {
    let Batch { jobs, flags, run, proof } = arguments;
    let kind = Jobs { run: run.clone(), proof: proof.clone(), ..Jobs::default() };
    jobs::batch(&kind, jobs, flags, || {
        if let Some(path) = proof.params.as_ref().filter(|path| path.exists() && !path.is_file()) {
            return Err(about_file(path, "each job reads it, so it must be a regular file"));
        }
        proof.read().map(drop)
    })
}

pub fn work(flags: &WorkerFlags) -> Result<()> {
    jobs::work(&Jobs::default(), flags)
}

fn name_of(value: &impl ValueEnum) -> Option<String> {
    Some(value.to_possible_value()?.get_name().into())
}

fn named<T: ValueEnum>(key: &str, name: Option<String>) -> Result<Option<T>> {
    let wrong = |name| Error::invalid_input(format!("there is no {key} {name:?}"));
    name.map(|name| T::from_str(&name, false).map_err(|_| wrong(name))).transpose()
}

impl Jobs {
    /// Returns the path of its proof too.
    fn job_of(&self, given: JobLine) -> Result<(Job, PathBuf)> {
        let (line, folder): (Line, _) = (parsed(given.text)?, given.folder);
        let beside = |path: Option<PathBuf>| path.map(|path| folder.join(path));
        let Self { run, proof, .. } = self;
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
        // These may be opened to learn the job's other files.
        let task = folder.join(line.task);
        proof.params.iter().chain([&task]).try_for_each(|path| given.admit(path))?;
        if let Some(Arguments::File(path)) = &arguments {
            given.admit(path)?;
        }
        Ok((Job::new(&task, arguments, &run, &proof.read()?, &sides)?, folder.join(line.out)))
    }
}

impl JobKind for Jobs {
    const PROGRAM: &CStr = c"gyre-cairo";

    fn common_inputs(&self) -> Vec<PathBuf> {
        self.proof.params.iter().chain(&self.run.bootloader).cloned().collect()
    }

    fn read(&self, line: JobLine) -> Result<JobFiles> {
        let (job, out) = self.job_of(line)?;
        let outputs = [out].into_iter().chain(job.sides.iter().map(|(_, path)| path.clone()));
        Ok(JobFiles { outputs: outputs.collect(), settings: job.settings(), inputs: job.inputs })
    }

    fn with_defaults(&self, given: JobLine) -> Result<String> {
        let mut line: Map<String, Value> = parsed(given.text)?;
        line.retain(|_, value| !value.is_null());
        let Self { run, proof, .. } = self;
        let inherits =
            *line.entry("recursive").or_insert(proof.recursive.into()) == proof.recursive;
        let mut offer = |key: &str, value: Value| _ = line.entry(key).or_insert(value);
        let hash = run.program_hash_function.map(|hash| format!("{hash:?}").to_lowercase());
        offer("program_hash_function", hash.into());
        offer("max_steps", run.max_steps.into());
        offer("max_cells", run.max_cells.into());
        if inherits {
            let bootloader = run.bootloader.as_deref().map(|word| {
                match Bootloader::of_word(word, Path::new("")) {
                    Bootloader::File(path) => absolute_text(&path),
                    _ => Ok(word.display().to_string()),
                }
            });
            offer("bootloader", bootloader.transpose()?.into());
            offer("params", proof.params.as_deref().map(absolute_text).transpose()?.into());
            offer("layout", run.layout.as_ref().and_then(name_of).into());
            offer("format", proof.format.as_ref().and_then(name_of).into());
        }
        Ok(Value::from(line).to_string())
    }

    fn open(&self, options: &DeviceOptions, n_threads: usize) -> Result<Device> {
        jobs::use_threads(n_threads)?;
        let device = Device::open(options)?;
        Ok(self.provers.get_or_init(|| Provers::new(device)).device.clone())
    }

    fn prove(&self, line: JobLine, begin_stage: &dyn Fn(&str) -> Result<()>) -> Result<JobOutcome> {
        let (job, out) = self.job_of(line)?;
        provers::prepare(&job);
        begin_stage("running")?;
        let ran = job.run(&|_| {})?;
        begin_stage("proving")?;
        let proved = self.provers.get().expect("the device is open").prove(&job, ran)?;
        begin_stage("verifying")?;
        let (contents, report) = proved.finish()?;
        let notes = Vec::from_iter(report.warning(&out.to_string_lossy()));
        Ok(JobOutcome { contents, result: json!(report).to_string(), notes })
    }
}
