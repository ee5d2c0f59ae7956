//! The command line. Doc comments here are the text of `--help`.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Parser};
use gyre_cairo::{
    DEFAULT_PARAMS, Device, DeviceOptions, ProofFormat, ProverParameters, Result, read_params,
};
use starknet_ff::FieldElement;

use super::log::say;

/// Proves Cairo programs on a GPU or the CPU, to the bytes of stwo-cairo 1.3.0
#[derive(Parser)]
#[command(version)]
pub enum Command {
    /// Run and prove, verify the result, then write it
    Prove(Prove),
    /// Print the program's hash and output, if the proof is accepted
    Verify(Verify),
    /// Compile the kernels of every table into the cache
    Compile(Engine),
    /// Prove one run again and again, and print the times as JSON
    Bench(Bench),
}

#[derive(Args)]
pub struct Prove {
    /// Compiled Cairo 0 programs, Cairo 1 executables or prover inputs
    #[arg(required = true, value_name = "PROGRAM")]
    pub programs: Vec<PathBuf>,
    /// The proof's file. With several programs, a folder that takes NAME.proof for each
    #[arg(short, long, value_name = "PROOF")]
    pub out: PathBuf,
    #[arg(long, default_value = "json", alias = "proof_format")]
    pub format: ProofFormat,
    /// Print a line of JSON for each program
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub run: Run,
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
pub struct Bench {
    pub program: PathBuf,
    /// Warm proofs
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    pub repeats: u16,
    /// Write the last proof, as JSON
    #[arg(long, value_name = "FILE")]
    pub export: Option<PathBuf>,
    #[command(flatten)]
    pub run: Run,
}

#[derive(Args)]
pub struct Run {
    /// stwo-cairo's prover parameters [default: its own]
    #[arg(long, value_name = "FILE", alias = "params_json")]
    pub params: Option<PathBuf>,
    /// An executable's arguments, or a Cairo 0 program's input
    #[arg(long, value_name = "FILE", alias = "program_arguments_file")]
    pub arguments: Option<PathBuf>,
    #[command(flatten)]
    pub engine: Engine,
}

impl Run {
    pub fn params(&self) -> Result<ProverParameters> {
        self.params.as_deref().map_or(Ok(DEFAULT_PARAMS), read_params)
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
    pub fn open(&self) -> Result<Device> {
        let device = Device::open(&DeviceOptions {
            choice: self.device.clone(),
            ranks: self.ranks,
            memory_bytes: self.memory.map(|size| size.0.try_into().unwrap_or(usize::MAX)),
            ..Default::default()
        })?;
        say(&format!("using {}", device.description()));
        device.notes().iter().for_each(|note| say(&format!("note: {note}")));
        Ok(device)
    }
}
