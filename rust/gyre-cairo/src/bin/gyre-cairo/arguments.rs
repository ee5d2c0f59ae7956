//! The command line. Doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{Args, Parser, value_parser};
use gyre_cairo::terminal::say;
use gyre_cairo::{Arguments, Device, DeviceOptions, Result};
use starknet_ff::FieldElement;

use super::job::{Job, ProofKind, ProofSettings, RunSettings, SidePaths};

/// Proves Cairo programs on a GPU or the CPU, to the bytes of stwo-cairo 1.3.0
#[derive(Parser)]
#[command(version)]
pub enum Command {
    /// Run and prove, verify the result, then write it
    Prove(Prove),
    /// Print the program's hash and output, if the proof is accepted
    Verify(Verify),
    /// Run a task, and print its output
    Run(RunOnly),
    /// Prove jobs that each have their own task and arguments, on all GPUs
    Batch(Batch),
    /// Prove jobs from a queue, until SIGTERM
    Worker(Worker),
    /// Compile the kernels of every table into the cache
    Compile(Engine),
    /// Prove one run again and again, and print the times as JSON
    Bench(Bench),
}

#[derive(Args)]
pub struct Prove {
    /// Cairo 0 programs, Cairo 1 executables, PIEs, lists of tasks or prover inputs
    #[arg(required = true, value_name = "TASK")]
    pub tasks: Vec<PathBuf>,
    /// The proof's file. With several tasks, a folder that takes NAME.proof for each
    #[arg(short, long, value_name = "PROOF")]
    pub out: PathBuf,
    /// Print a line of JSON for each task
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub flags: TaskFlags,
    #[command(flatten)]
    pub proof: ProofSettings,
    #[command(flatten)]
    pub sides: SidePaths,
    #[command(flatten)]
    pub engine: Engine,
}

#[derive(Args)]
pub struct RunOnly {
    pub task: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub flags: TaskFlags,
    #[command(flatten)]
    pub sides: SidePaths,
}

#[derive(Args)]
pub struct Verify {
    pub proof: PathBuf,
    /// Reject a proof of any other program
    #[arg(long, value_name = "0xHASH", value_parser = FieldElement::from_hex_be)]
    pub program_hash: Option<FieldElement>,
    /// Those that this program declares, in its order, if they are not all eleven
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', requires = "program_hash")]
    pub builtins: Vec<String>,
    /// Reject a proof of any other output than this JSON list. A recursive proof needs it
    #[arg(long, value_name = "FILE")]
    pub program_output: Option<PathBuf>,
    /// Reject a weaker proof [default: 88, or 84 where only the run's size keeps it below that]
    #[arg(long, value_name = "BITS")]
    pub min_security: Option<u32>,
    /// Reject a proof of any other parameters. Needed with a lifting size, or a log blowup above 1
    #[arg(long, value_name = "FILE")]
    pub params: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub engine: Engine,
}

#[derive(Args)]
pub struct Batch {
    /// Lines like {"task": PATH, "arguments": [1, 2], "out": PATH}; - reads standard input
    pub jobs: PathBuf,
    /// Write the totals and loads, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Have the workers of a NATS server prove the jobs, on their own devices
    #[arg(long, value_name = "URL", conflicts_with_all = ["workers", "timeout", "ranks", "memory"])]
    pub queue: Option<String>,
    /// Instead: take the jobs off that queue
    #[arg(long, requires = "queue")]
    pub cancel: bool,
    #[command(flatten, next_help_heading = "For jobs that give none")]
    pub run: RunSettings,
    #[command(flatten)]
    pub proof: ProofSettings,
    #[command(flatten, next_help_heading = "Devices")]
    pub processes: ProcessFlags,
}

#[derive(Args)]
pub struct Worker {
    /// The NATS server, like nats://HOST:4222
    #[arg(long, value_name = "URL")]
    pub queue: String,
    /// Where jobs' files may be [default: the working directory]
    #[arg(long, value_name = "FOLDER")]
    pub root: Vec<PathBuf>,
    /// Serve /metrics and /health
    #[arg(long, value_name = "ADDRESS:PORT")]
    pub metrics: Option<String>,
    #[command(flatten, next_help_heading = "Devices")]
    pub processes: ProcessFlags,
}

#[derive(Args)]
pub struct ProcessFlags {
    /// Worker processes [default: one for each GPU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub workers: Option<u32>,
    /// Seconds that an attempt may take
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// A command starts a worker process with its own words, and then this.
    #[arg(long, hide = true)]
    pub worker_socket: Option<i32>,
    #[command(flatten)]
    pub engine: Engine,
}

#[derive(Args)]
pub struct Bench {
    pub task: PathBuf,
    /// Warm proofs
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(1..))]
    pub repeats: u16,
    /// Write the last proof
    #[arg(long, value_name = "FILE")]
    pub export: Option<PathBuf>,
    #[command(flatten)]
    pub flags: TaskFlags,
    #[command(flatten)]
    pub proof: ProofSettings,
    #[command(flatten)]
    pub engine: Engine,
}

#[derive(Args)]
pub struct TaskFlags {
    /// An executable's arguments, as 1,2 or a file of JSON. Or a file with a Cairo 0 program's input
    #[arg(long, value_name = "VALUES|FILE", allow_hyphen_values = true)]
    #[arg(aliases = ["arguments-file", "program_arguments_file"])]
    arguments: Option<OsString>,
    #[command(flatten)]
    run: RunSettings,
}

impl TaskFlags {
    pub fn job(&self, task: &Path, proof: &ProofKind, sides: &SidePaths) -> Result<Job> {
        let arguments = self.arguments.as_deref().map(Arguments::of_word).transpose()?;
        Job::new(task, arguments, &self.run, proof, sides)
    }
}

#[derive(Args)]
pub struct Engine {
    /// auto, cpu, gpu or a list like gpu:0,2
    #[arg(long, default_value = "auto")]
    device: String,
    /// Ranks to split the proof over: 1, 2, 4, 8 or 16
    #[arg(long, value_name = "N")]
    ranks: Option<u32>,
    /// Each rank's working memory, in bytes or like 40GiB
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
}

impl Engine {
    pub fn options(&self) -> DeviceOptions {
        DeviceOptions {
            choice: self.device.clone(),
            ranks: self.ranks,
            memory_bytes: self.memory.map(|size| size.0.try_into().unwrap_or(usize::MAX)),
            ..Default::default()
        }
    }

    pub fn open(&self) -> Result<Device> {
        let device = Device::open(&self.options())?;
        say(&format!("using {}", device.description()));
        device.notes().iter().for_each(|note| say(&format!("note: {note}")));
        Ok(device)
    }
}
