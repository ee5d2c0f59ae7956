//! The jobs of `batch` and `worker`. Gyre's jobs library does all else, as it does for `gyre batch`.

use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::OnceLock;

use gyre_openvm_sdk::{Config, DeviceOptions, Error, Hardware, Pipeline, Result, check_settings};
use gyre_program::jobs::{self, parsed};
use gyre_sys::Device;
use gyre_sys::batch::{JobFiles, JobKind, JobLine, JobOutcome};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::arguments::{Batch, SegmentFlags, Worker};
use super::job::{Finished, Input, Job};
use super::prints::Prints;

/// The keys are named after the arguments of `prove`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    elf: PathBuf,
    config: PathBuf,
    input: Option<PathBuf>,
    out: PathBuf,
    baseline: Option<PathBuf>,
    #[serde(rename = "id")]
    _id: Option<IgnoredAny>,
}

struct Guests {
    segment_bytes: Option<usize>,
    hardware: OnceLock<Hardware>,
    /// Of the latest job, with its config.
    pipeline: Mutex<Option<(Value, Pipeline)>>,
}

pub fn batch(Batch { jobs, segments, flags }: &Batch) -> Result<()> {
    jobs::batch(&Guests::new(*segments), jobs, flags, || {
        if flags.queue.is_some() && segments.segment_max_memory.is_some() {
            return Err(Error::invalid_input("with --queue, --segment-max-memory is the worker's"));
        }
        check_settings(&flags.processes.device.options(), segments.bytes())
    })
}

pub fn work(Worker { segments, flags }: &Worker) -> Result<()> {
    check_settings(&flags.processes.device.options(), segments.bytes())?;
    jobs::work(&Guests::new(*segments), flags)
}

fn job_of(JobLine { text, folder, .. }: JobLine) -> Result<Job> {
    let line: Line = parsed(text)?;
    Ok(Job {
        elf: folder.join(line.elf),
        config: folder.join(line.config),
        input: line.input.map(|word| Input::of_word(&word, folder)),
        out: folder.join(line.out),
        baseline: line.baseline.map(|path| folder.join(path)),
    })
}

impl Guests {
    fn new(segments: SegmentFlags) -> Self {
        Self {
            segment_bytes: segments.bytes(),
            hardware: OnceLock::new(),
            pipeline: Mutex::default(),
        }
    }

    fn pipeline_for(&self, config: &Config) -> Result<Pipeline> {
        let (mut latest, wanted) = (self.pipeline.lock(), json!(config));
        // Another config's must leave the device first.
        let pipeline = match latest.take().filter(|(own, _)| *own == wanted) {
            Some((_, pipeline)) => pipeline,
            None => Pipeline::new(config, self.hardware.get().expect("the device is open"))?,
        };
        Ok(latest.insert((wanted, pipeline)).1.clone())
    }
}

impl JobKind for Guests {
    const PROGRAM: &CStr = c"gyre-openvm";
    /// One guest keeps the device and the cores busy.
    const MOST_AT_ONCE: Option<u32> = Some(1);
    const HAS_OWN_GPU_CODE: bool = true;

    fn read(&self, line: JobLine) -> Result<JobFiles> {
        let job = job_of(line)?;
        let settings = match &job.input {
            Some(Input::Hex(entry)) => entry.clone(),
            _ => String::new(),
        };
        Ok(JobFiles { inputs: job.inputs(), outputs: job.outputs(), settings })
    }

    fn open(&self, options: &DeviceOptions, n_threads: usize) -> Result<Device> {
        jobs::use_threads(n_threads)?;
        let hardware = Hardware::open(options, self.segment_bytes)?;
        Ok(self.hardware.get_or_init(|| hardware).device().clone())
    }

    fn prove(&self, line: JobLine, begin_stage: &dyn Fn(&str) -> Result<()>) -> Result<JobOutcome> {
        let job = job_of(line)?;
        let guest = job.read()?;
        begin_stage("making keys")?;
        let (pipeline, prints) = (self.pipeline_for(&guest.config)?, Prints::capture()?);
        begin_stage("proving")?;
        let proved = pipeline.prove(guest.executable, guest.input, |_| begin_stage("proving"));
        let finished = Finished::of(&proved.map_err(|error| prints.explain(error))?)?;
        let result = json!(finished.report).to_string();
        Ok(JobOutcome { contents: job.contents(&finished), result, notes: Vec::new() })
    }
}
