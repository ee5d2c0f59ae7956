use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum, value_parser};
use harness::air::Air;
use harness::median;
use serde::Serialize;
use serde_json::json;
use stwo_oracle::bench::{Fibonacci, Poseidon2, measure};

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Workload {
    Fibonacci,
    Poseidon2,
}

/// Times Stwo 2.3.0 on a built-in workload of Gyre, from the main trace to the proof.
#[derive(Parser)]
#[command(name = "stwo-bench")]
struct Arguments {
    workload: Workload,
    /// The log height of the tallest table
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=29))]
    log_rows: u32,
    /// Timed runs, after one warm-up
    #[arg(long, value_name = "R", value_parser = value_parser!(u32).range(1..))]
    repeats: u32,
    /// The AIR whose digest poseidon2 mixes. Without it the digest is zero, and the proof and its
    /// grinding time are not Gyre's
    #[arg(long, value_name = "FILE")]
    air: Option<PathBuf>,
    /// Write the proof as Stwo's serde JSON
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { workload, log_rows, repeats, air, export } = Arguments::parse();
    let measurement = match workload {
        Workload::Fibonacci => {
            ensure!(air.is_none(), "fibonacci mixes no statement, so it takes no --air");
            measure(&Fibonacci::new(log_rows)?, repeats)?
        }
        Workload::Poseidon2 => {
            let air_digest = match air {
                Some(path) => Air::load(&path)?.digest(),
                None => {
                    eprintln!(
                        "stwo-bench: without --air, the proof is not the one that Gyre makes"
                    );
                    [0; 32]
                }
            };
            measure(&Poseidon2::new(log_rows, air_digest)?, repeats)?
        }
    };
    if let Some(path) = export {
        fs::write(&path, &measurement.stark_json).with_context(|| path.display().to_string())?;
    }
    let (ms, runs_ms) = (median(&measurement.runs_ms), measurement.runs_ms);
    println!(
        "{}",
        json!({"workload": workload, "log_rows": log_rows, "ms": ms, "runs_ms": runs_ms})
    );
    Ok(())
}
