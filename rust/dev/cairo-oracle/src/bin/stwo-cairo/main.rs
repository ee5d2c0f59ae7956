//! Upstream's Cairo prover and verifier.

mod prover;

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use cairo_air::CairoProof;
use cairo_air::utils::{ProofFormat, binary_deserialize_from_file, deserialize_proof_from_file};
use cairo_air::verifier::verify_cairo_ex;
use cairo_oracle::{median, milliseconds, run};
use cairo_vm::types::layout_name::LayoutName;
use clap::Parser;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use stwo::core::channel::MerkleChannel;
use stwo::core::vcs_lifted::MerkleHasherLifted;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;
use stwo_cairo_prover::prover::{ChannelHash, ProverParameters};
use stwo_cairo_serialize::{CairoDeserialize, CairoSerialize};

/// Does something with proofs of these prover parameters.
#[derive(Parser)]
struct Arguments {
    params: PathBuf,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Writes FOLDER/FORMAT for each of the four formats, and prints the times.
    Prove {
        program: PathBuf,
        folder: PathBuf,
        /// Proves this many more times, and gives their median.
        #[arg(long, default_value_t = 0)]
        repeats: usize,
    },
    /// Runs `verify_cairo_ex`.
    Verify { proof: PathBuf, format: ProofFormat },
    /// Compares two extended proofs, whose hash maps have no fixed order.
    Compare { first: PathBuf, second: PathBuf },
}

fn main() -> Result<()> {
    let Arguments { params, task } = Arguments::parse();
    let params: ProverParameters = serde_json::from_slice(&fs::read(params)?)?;
    match params.channel_hash {
        ChannelHash::Blake2s => perform::<Blake2sMerkleChannel>(task, params),
        ChannelHash::Blake2sM31 => perform::<Blake2sM31MerkleChannel>(task, params),
        ChannelHash::Poseidon252 => perform::<Poseidon252MerkleChannel>(task, params),
    }
}

/// The command's total leaves out verifying and writing the proof.
fn report(running_ms: f64, times: prover::Times) -> serde_json::Value {
    let prover::Times { preprocessing_ms, first_traces_ms, mut proving_ms } = times;
    let runs_ms = proving_ms.split_off(1);
    let command = json!({
        "running_ms": running_ms,
        "preprocessing_ms": preprocessing_ms,
        "traces_ms": first_traces_ms,
        "proving_ms": proving_ms[0],
        "total_ms": running_ms + preprocessing_ms + first_traces_ms + proving_ms[0],
    });
    json!({"ms": median(&runs_ms), "runs_ms": runs_ms, "command": command})
}

fn perform<MC: MerkleChannel>(task: Task, params: ProverParameters) -> Result<()>
where
    SimdBackend: BackendForChannel<MC>,
    MC::H: Serialize + DeserializeOwned,
    <MC::H as MerkleHasherLifted>::Hash: CairoSerialize + CairoDeserialize,
{
    match task {
        Task::Prove { program, folder, repeats } => {
            let start = Instant::now();
            let input = run(&program, None, LayoutName::all_cairo_stwo)?;
            let running_ms = milliseconds(start.elapsed());
            let (proof, times) = prover::prove::<MC>(&input, params, repeats)?;
            prover::write_every_format(&proof, &folder)?;
            println!("{}", report(running_ms, times));
        }
        Task::Verify { proof, format } => verify_cairo_ex::<MC>(
            deserialize_proof_from_file(&proof, format)?,
            params.include_all_preprocessed_columns,
        )?,
        Task::Compare { first, second } => {
            let read = |path| -> Result<_> {
                let proof: CairoProof<MC::H> = binary_deserialize_from_file(&File::open(path)?)?;
                Ok(serde_json::to_value(proof)?)
            };
            ensure!(read(first)? == read(second)?, "the extended proofs differ");
        }
    }
    Ok(())
}
