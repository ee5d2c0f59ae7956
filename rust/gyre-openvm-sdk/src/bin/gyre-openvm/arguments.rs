//! The command line. Doc comments here are the text of `--help`.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Arg, Args, Parser, value_parser};
use gyre_program::flags::{BatchFlags, DeviceFlags, WorkerFlags, bytes_of};

/// Proves OpenVM guests on GPUs or the CPU, from the ELF to the aggregated proof of OpenVM 2.0
#[derive(Parser)]
#[command(name = "gyre-openvm", version)]
pub enum Command {
    /// Run and prove a guest, verify the result, then write it
    Prove(Prove),
    /// Print the guest's public values, if OpenVM's verifier accepts the proof
    Verify(Verify),
    /// Prove many guests, each on one GPU
    Batch(Batch),
    /// Prove guests from a queue, until SIGTERM
    Worker(Worker),
    /// `prove` starts it, to have several workers prove one guest.
    #[command(hide = true)]
    Nodes(Nodes),
}

impl Command {
    pub fn is_worker_process(&self) -> bool {
        let processes = match self {
            Self::Batch(Batch { flags, .. }) | Self::Nodes(Nodes { flags, .. }) => &flags.processes,
            Self::Worker(Worker { flags, .. }) => &flags.processes,
            Self::Prove(_) | Self::Verify(_) => return false,
        };
        processes.worker_socket.is_some()
    }
}

#[derive(Args)]
#[command(mut_args = in_own_terms)]
pub struct Prove {
    /// The guest, as `cargo openvm build` compiles it
    pub elf: PathBuf,
    /// The guest's openvm.toml
    #[arg(long, value_name = "FILE")]
    pub config: PathBuf,
    /// A file like {"input": ["0x01ff"]}, or one such entry
    #[arg(long, value_name = "FILE|HEX")]
    pub input: Option<PathBuf>,
    /// The proof's file
    #[arg(short, long, value_name = "PROOF")]
    pub out: PathBuf,
    /// Write the commitments that OpenVM's verifiers hold the proof against
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub segments: SegmentFlags,
    /// Processes that share the segments [default: one for each GPU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub workers: Option<u32>,
    #[command(flatten)]
    pub device: DeviceFlags,
    /// Another process has made the chosen GPU the only visible one.
    #[arg(long, hide = true)]
    pub on_visible_gpu: bool,
}

#[derive(Args)]
pub struct Verify {
    pub elf: PathBuf,
    pub proof: PathBuf,
    /// The guest's openvm.toml
    #[arg(long, value_name = "FILE")]
    pub config: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(mut_args = in_own_terms)]
pub struct Batch {
    /// Lines like {"elf": PATH, "config": PATH, "input": PATH, "out": PATH}; - reads standard input
    pub jobs: PathBuf,
    #[command(flatten)]
    pub segments: SegmentFlags,
    #[command(flatten)]
    pub flags: BatchFlags,
}

#[derive(Args)]
#[command(mut_args = in_own_terms)]
pub struct Worker {
    #[command(flatten)]
    pub segments: SegmentFlags,
    #[command(flatten)]
    pub flags: WorkerFlags,
}

#[derive(Args)]
pub struct Nodes {
    /// It has the guest, and takes the proofs.
    pub folder: PathBuf,
    #[command(flatten)]
    pub segments: SegmentFlags,
    #[command(flatten)]
    pub flags: BatchFlags,
}

#[derive(Args, Clone, Copy)]
pub struct SegmentFlags {
    /// The memory by which OpenVM cuts its segments [default: 15GiB, or what fits]
    #[arg(long, value_name = "SIZE")]
    pub segment_max_memory: Option<ByteSize>,
}

impl SegmentFlags {
    pub fn bytes(self) -> Option<usize> {
        self.segment_max_memory.map(bytes_of)
    }
}

/// For the flags that this program shares with those that split a proof over ranks.
fn in_own_terms(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "ranks" => flag.hide(true),
        "memory" => flag.help("All that each process may have on its GPU, in bytes or like 24GB"),
        _ => flag,
    }
}
