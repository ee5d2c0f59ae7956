//! Proves one guest on several workers. This process walks the tree, and a child runs its nodes as a
//! batch on standard input.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Lines, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use gyre_openvm_sdk::{
    DeviceOptions, Error, ErrorKind, GUEST_FAILS, Hardware, Node, Provers, Result, prove_tree,
};
use gyre_program::error::about_file;
use gyre_program::jobs::parsed;
use serde::Deserialize;
use serde_json::json;

use super::job::{Finished, Guest};
use super::nodes::{Folder, NodeJob, NodeResult, encode, load};

pub fn prove(
    guest: &Guest,
    options: &DeviceOptions,
    n_workers: usize,
    segment_bytes: Option<usize>,
    on_proved: impl FnMut(Node) -> Result<()>,
) -> Result<Finished> {
    // The guest's input may be a secret.
    let scratch = tempfile::Builder::new()
        .prefix("gyre-openvm-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir();
    let scratch = scratch.map_err(|error| about_file(&std::env::temp_dir(), error))?;
    let folder = Folder(scratch.path());
    fs::write(folder.guest(), encode(guest)).map_err(|error| about_file(folder.0, error))?;

    let mut command = Command::new("/proc/self/exe");
    command.arg("nodes").arg(folder.0).args(["--device", &options.choice]);
    command.arg(format!("--workers={n_workers}"));
    command.args(segment_bytes.map(|bytes| format!("--segment-max-memory={bytes}")));
    command.args(options.memory_bytes.map(|bytes| format!("--memory={bytes}")));
    let mut workers = Workers::start(&mut command, &folder).map_err(lost_workers)?;
    let root = prove_tree(&mut workers, n_workers * Hardware::MOST_SEGMENTS_IN_FLIGHT, on_proved)?;
    load(&folder.proof(root.node))
}

fn lost_workers(cause: io::Error) -> Error {
    Error::new(ErrorKind::Device, format!("the workers have ended: {cause}"))
}

struct Workers<'a> {
    folder: &'a Folder<'a>,
    jobs: ChildStdin,
    results: Lines<BufReader<ChildStdout>>,
    _batch: Killed,
}

/// Its workers end with it.
struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl<'a> Workers<'a> {
    fn start(command: &mut Command, folder: &'a Folder) -> io::Result<Self> {
        let mut batch = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (jobs, results) = batch.stdin.take().zip(batch.stdout.take()).expect("both are pipes");
        Ok(Self { folder, jobs, results: BufReader::new(results).lines(), _batch: Killed(batch) })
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
        writeln!(self.jobs, "{job}").map_err(lost_workers)
    }

    fn next(&mut self) -> Result<(Node, Option<NodeResult>)> {
        let line = self.results.next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()));
        let line = line.map_err(lost_workers)?;
        if let Ok(failure) = parsed::<Failure>(&line) {
            return Err(failure.into());
        }
        let result: NodeResult = parsed(&line)?;
        // A long run's proofs would fill the disk.
        result.node.children().for_each(|child| _ = fs::remove_file(self.folder.proof(child)));
        Ok((result.node, result.is_last.is_some().then_some(result)))
    }
}
