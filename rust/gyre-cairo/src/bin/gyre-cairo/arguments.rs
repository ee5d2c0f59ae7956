//! The command line. Doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, Parser, value_parser};
use gyre_cairo::{Arguments, Result};
use gyre_program::flags::{BatchFlags, DeviceFlags, WorkerFlags};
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
    Worker(WorkerFlags),
    /// Compile the kernels of every table into the cache
    Compile(DeviceFlags),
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
    pub device: DeviceFlags,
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
    pub device: DeviceFlags,
}

#[derive(Args)]
pub struct Batch {
    /// Lines like {"task": PATH, "arguments": [1, 2], "out": PATH}; - reads standard input
    pub jobs: PathBuf,
    #[command(flatten)]
    pub flags: BatchFlags,
    #[command(flatten, next_help_heading = "For jobs that give none")]
    pub run: RunSettings,
    #[command(flatten)]
    pub proof: ProofSettings,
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
    pub device: DeviceFlags,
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
