//! Proves one guest on several workers. This process walks the tree, and a child runs its nodes as a
//! batch on standard input.

use std::ffi::c_int;
use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Lines, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::{mem, ptr, thread};

use gyre_openvm_sdk::{
    DeviceOptions, Error, ErrorKind, GUEST_FAILS, Hardware, Node, Provers, Result, prove_tree,
};
use gyre_program::error::about_file;
use gyre_program::exit_code;
use gyre_program::jobs::parsed;
use serde::Deserialize;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use tempfile::TempDir;

use super::job::{Finished, Guest};
use super::nodes::{Folder, NodeJob, NodeResult, encode, load};

pub fn prove(
    guest: &Guest,
    options: &DeviceOptions,
    n_workers: usize,
    segment_bytes: Option<usize>,
    on_proved: impl FnMut(Node) -> Result<()>,
) -> Result<Finished> {
    let scratch = private_folder().map_err(|error| about_file(&std::env::temp_dir(), error))?;
    let folder = Folder(scratch.path());
    fs::write(folder.guest(), encode(guest)).map_err(|error| about_file(folder.0, error))?;

    let mut command = Command::new("/proc/self/exe");
    command.arg("nodes").arg(folder.0).args(["--device", &options.choice]);
    command.arg(format!("--workers={n_workers}"));
    command.args(segment_bytes.map(|bytes| format!("--segment-max-memory={bytes}")));
    command.args(options.memory_bytes.map(|bytes| format!("--memory={bytes}")));
    let mut workers = Workers::start(&mut command, &folder)?;
    let root = prove_tree(&mut workers, n_workers * Hardware::MOST_SEGMENTS_IN_FLIGHT, on_proved)?;
    load(&folder.proof(root.node))
}

/// The guest's input may be a secret, so not even Ctrl-C leaves it behind.
fn private_folder() -> io::Result<TempDir> {
    let endings = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
    let mut signals = Signals::new(endings.into_iter().filter(|&signal| !is_ignored(signal)))?;
    let only_owner = Permissions::from_mode(0o700);
    let folder =
        tempfile::Builder::new().prefix("gyre-openvm-").permissions(only_owner).tempdir()?;
    let path = folder.path().to_owned();
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            _ = fs::remove_dir_all(path);
            _ = emulate_default_handler(signal);
        }
    })?;
    Ok(folder)
}

/// As `nohup` has it.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid action, and without a new one the call only reads.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

struct Workers<'a> {
    folder: &'a Folder<'a>,
    jobs: ChildStdin,
    results: Lines<BufReader<ChildStdout>>,
    batch: Child,
}

/// The batch's workers end with it.
impl Drop for Workers<'_> {
    fn drop(&mut self) {
        _ = self.batch.kill();
        _ = self.batch.wait();
    }
}

impl<'a> Workers<'a> {
    fn start(command: &mut Command, folder: &'a Folder) -> Result<Self> {
        let batch = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut batch = batch.map_err(|error| {
            Error::new(ErrorKind::Device, format!("cannot start the workers: {error}"))
        })?;
        let (jobs, results) = batch.stdin.take().zip(batch.stdout.take()).expect("both are pipes");
        Ok(Self { folder, jobs, results: BufReader::new(results).lines(), batch })
    }

    /// For a batch that has closed its pipes. It has told the user why.
    fn ending(&mut self) -> Error {
        let code = self.batch.wait().ok().and_then(|status| status.code());
        let is_bad_input = code == Some(exit_code(ErrorKind::InvalidInput).into());
        let kind = if is_bad_input { ErrorKind::InvalidInput } else { ErrorKind::Device };
        Error::new(kind, "the workers have ended without a proof")
    }
}

/// A batch's result names no device if the input is at fault.
#[derive(Deserialize)]
struct Failure {
    error: String,
    device: Option<String>,
}

impl From<Failure> for Error {
    fn from(Failure { error, device }: Failure) -> Self {
        let kind = match device {
            Some(_) => ErrorKind::Device,
            None if error.starts_with(GUEST_FAILS) => ErrorKind::Unsatisfied,
            None => ErrorKind::InvalidInput,
        };
        Self::new(kind, error)
    }
}

impl Provers for Workers<'_> {
    type Part = NodeResult;

    fn is_last(part: &NodeResult) -> bool {
        part.is_last == Some(true)
    }

    fn start(&mut self, node: Node, children: Vec<NodeResult>) -> Result<()> {
        let job = json!(NodeJob { node, n_children: children.len() });
        writeln!(self.jobs, "{job}").map_err(|_| self.ending())
    }

    fn next(&mut self) -> Result<(Node, Option<NodeResult>)> {
        let Some(Ok(line)) = self.results.next() else { return Err(self.ending()) };
        if let Ok(failure) = parsed::<Failure>(&line) {
            return Err(failure.into());
        }
        let result: NodeResult = parsed(&line)?;
        // A long run's proofs would fill the disk.
        result.node.children().for_each(|child| _ = fs::remove_file(self.folder.proof(child)));
        Ok((result.node, result.is_last.is_some().then_some(result)))
    }
}
