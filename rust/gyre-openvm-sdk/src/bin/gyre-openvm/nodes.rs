//! The workers' side of one guest's proof on several devices. Each node of its tree is a job, so the
//! jobs library places it, and proves it again if a worker fails.

use std::ffi::CStr;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gyre_openvm_sdk::{
    DeviceOptions, Error, ErrorKind, GUEST_FAILS, Hardware, Node, Part, Pipeline, Result, Run,
    fitting_segment_bytes,
};
use gyre_program::error::about_file;
use gyre_program::jobs::{self, parsed};
use gyre_sys::Device;
use gyre_sys::batch::{JobFiles, JobKind, JobLine, JobOutcome};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::NamedTempFile;

use super::arguments::Nodes;
use super::job::{Finished, Guest};
use super::prints::Prints;

#[derive(Serialize, Deserialize)]
pub struct NodeJob {
    pub node: Node,
    pub n_children: usize,
}

#[derive(Serialize, Deserialize)]
pub struct NodeResult {
    pub node: Node,
    /// Nothing for a segment past the last.
    pub is_last: Option<bool>,
}

/// The files that pass between the processes.
pub struct Folder<'a>(pub &'a Path);

impl Folder<'_> {
    pub fn guest(&self) -> PathBuf {
        self.0.join("guest")
    }

    /// It has a `Part`, or for the root a `Finished`.
    pub fn proof(&self, node: Node) -> PathBuf {
        self.0.join(format!("{}-{}", node.layer, node.index))
    }

    /// All workers must cut the same segments, so the first to ask decides.
    fn agree_on_segment_bytes(&self, own_bytes: usize) -> Result<usize> {
        let path = self.0.join("segment-bytes");
        let propose = || {
            let mut draft = NamedTempFile::new_in(self.0)?;
            draft.write_all(&encode(&own_bytes))?;
            draft.persist_noclobber(&path).map_err(io::Error::from)
        };
        match propose() {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                Err(about_file(&path, error))
            }
            _ => load(&path),
        }
    }
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bitcode::serialize(value).expect("all that passes between workers can be encoded")
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|error| about_file(path, error))?;
    bitcode::deserialize(&bytes).map_err(|error| about_file(path, error))
}

struct NodeJobs<'a> {
    folder: Folder<'a>,
    segment_bytes: Option<usize>,
    started: OnceLock<(Run, Prints)>,
}

pub fn serve(Nodes { folder, segments, flags }: &Nodes) -> Result<()> {
    let kind = NodeJobs {
        folder: Folder(folder),
        segment_bytes: segments.bytes(),
        started: OnceLock::new(),
    };
    // The parent shows a guest's failure.
    let log = |message: &str| {
        if !message.contains(GUEST_FAILS) {
            jobs::say_as::<NodeJobs>(message);
        }
    };
    jobs::batch_with_log(&kind, Path::new("-"), flags, log, || {
        // Its workers would otherwise hold their devices for a proof that nobody awaits.
        set_parent_process_death_signal(Some(Signal::KILL))
            .map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))
    })
}

/// Traces that break a constraint are no input here, so their node is worth another attempt.
fn as_workers_fault(error: Error) -> Error {
    match error.kind {
        ErrorKind::Unsatisfied if !error.message.starts_with(GUEST_FAILS) => {
            Error::new(ErrorKind::Internal, error.message)
        }
        _ => error,
    }
}

impl NodeJobs<'_> {
    fn children(&self, job: &NodeJob) -> Vec<PathBuf> {
        job.node.children().take(job.n_children).map(|child| self.folder.proof(child)).collect()
    }
}

impl JobKind for NodeJobs<'_> {
    const PROGRAM: &'static CStr = c"gyre-openvm";
    const MOST_AT_ONCE: Option<u32> = Some(Hardware::MOST_SEGMENTS_IN_FLIGHT as u32);
    const HAS_OWN_GPU_CODE: bool = true;

    fn read(&self, line: JobLine) -> Result<JobFiles> {
        let job: NodeJob = parsed(line.text)?;
        let outputs = vec![self.folder.proof(job.node)];
        Ok(JobFiles { inputs: self.children(&job), outputs, settings: String::new() })
    }

    fn open(&self, options: &DeviceOptions, n_threads: usize) -> Result<Device> {
        jobs::use_threads(n_threads)?;
        let Guest { config, executable, input } = load(&self.folder.guest())?;
        let own_bytes = self.segment_bytes.map_or_else(|| fitting_segment_bytes(options), Ok)?;
        let hardware =
            Hardware::open(options, Some(self.folder.agree_on_segment_bytes(own_bytes)?))?;
        let prints = Prints::capture()?;
        let run = Run::start(&Pipeline::new(&config, &hardware)?, executable, input)?;
        self.started.get_or_init(|| (run, prints));
        Ok(hardware.device().clone())
    }

    fn prove(&self, line: JobLine, begin_stage: &dyn Fn(&str) -> Result<()>) -> Result<JobOutcome> {
        let (job, (run, prints)): (NodeJob, _) =
            (parsed(line.text)?, self.started.get().expect("the device is open"));
        let children = self.children(&job).iter().map(|path| load(path)).collect::<Result<_>>()?;
        begin_stage(&job.node.to_string())?;
        let part = run
            .prove(job.node, children)
            .map_err(|error| as_workers_fault(prints.explain(error)))?;
        let result = NodeResult { node: job.node, is_last: part.as_ref().map(Part::is_last) };
        let contents = match part {
            Some(root) if job.node.is_root(job.n_children) => {
                encode(&Finished::of(&run.finish(root)?)?)
            }
            Some(part) => run.check(job.node, &part).map(|()| encode(&part))?,
            None => Vec::new(),
        };
        Ok(JobOutcome {
            contents: vec![contents],
            result: json!(result).to_string(),
            notes: Vec::new(),
        })
    }
}
