//! The commands `batch` and `worker`, for a program's own kind of job.

use std::env;
use std::io::{self, Write};
use std::path::{self, Path};

use gyre_sys::batch::{self, JobKind};
use serde::Deserialize;

use crate::error::{about_file, refused_thread};
use crate::flags::{BatchFlags, ProcessFlags, WorkerFlags};
use crate::terminal::{print, say};
use crate::{Error, Result};

/// `check` refuses a wrong call before any worker starts.
pub fn batch<K: JobKind>(
    kind: &K,
    jobs: &Path,
    flags: &BatchFlags,
    check: impl FnOnce() -> Result<()>,
) -> Result<()> {
    batch_with_log(kind, jobs, flags, say_as::<K>, check)
}

pub fn say_as<K: JobKind>(message: &str) {
    say(&format!("{}: {message}", K::PROGRAM.to_string_lossy()));
}

pub fn batch_with_log(
    kind: &impl JobKind,
    jobs: &Path,
    flags: &BatchFlags,
    log: fn(&str),
    check: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if let Some(socket) = flags.processes.worker_socket {
        return batch::serve(kind, socket);
    }
    check()?;
    let batch = batch::Batch {
        jobs,
        report: flags.report.as_deref(),
        queue: flags.queue.as_deref(),
        cancels: flags.cancel,
        on_result: |line| print(line).is_ok(),
    };
    processes(&flags.processes, log).run_batch(kind, &batch)
}

pub fn work(kind: &impl JobKind, flags: &WorkerFlags) -> Result<()> {
    if let Some(socket) = flags.processes.worker_socket {
        return batch::serve(kind, socket);
    }
    let log = |line: &str| _ = writeln!(io::stderr(), "{line}");
    let metrics = flags.metrics.as_deref();
    processes(&flags.processes, log).run_worker(kind, &flags.queue, &flags.root, metrics)
}

fn processes(flags: &ProcessFlags, log: fn(&str)) -> batch::Processes {
    // The number follows the last word. After a `--` it would be taken for an operand.
    let mut words = Vec::from_iter(env::args_os());
    if let Some(end_of_flags) = words.iter().position(|word| word == "--") {
        words.splice(end_of_flags.., ["-".into()]);
    }
    words.push("--worker-socket".into());
    batch::Processes {
        device: flags.device.options(),
        workers: flags.workers,
        timeout_seconds: flags.timeout,
        worker_command: words,
        log,
    }
}

/// Keeps a worker's process to its share of the cores.
pub fn use_threads(n_threads: usize) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(n_threads).build_global().map_err(refused_thread)
}

pub fn parsed<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        // The library knows the line's number, and serde would call each the first.
        Error::invalid_input(error.to_string().replace(" at line 1 column", " at column"))
    })
}

pub fn absolute_text(path: &Path) -> Result<String> {
    let whole = path::absolute(path).map_err(|error| about_file(path, error))?;
    Ok(whole.to_str().ok_or_else(|| about_file(path, "a queue needs paths that are UTF-8"))?.into())
}
