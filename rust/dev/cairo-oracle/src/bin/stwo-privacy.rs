//! Starknet's own way from a PIE to a recursive proof.

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use cairo_oracle::{median, milliseconds};
use cairo_vm::vm::runners::cairo_pie::CairoPie;
use clap::Parser;
use privacy_circuit_verify::verify_recursive_circuit;
use privacy_prove::{prepare_recursive_prover_precomputes, privacy_recursive_prove};
use serde_json::json;

/// Proves and verifies, writes the proof, and prints its output and the times.
#[derive(Parser)]
struct Arguments {
    pie: PathBuf,
    out: PathBuf,
    /// Proves this many more times, and gives their median.
    #[arg(long, default_value_t = 0)]
    repeats: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { pie, out, repeats } = Arguments::parse();
    let start = Instant::now();
    let precomputed = prepare_recursive_prover_precomputes()?;
    let prove = || privacy_recursive_prove(CairoPie::read_zip_file(&pie)?, precomputed.clone());
    let proof = prove()?;
    let cold_ms = milliseconds(start.elapsed());
    let mut runs_ms = Vec::new();
    for _ in 0..repeats {
        let start = Instant::now();
        prove()?;
        runs_ms.push(milliseconds(start.elapsed()));
    }
    verify_recursive_circuit(&proof)?;
    fs::write(out, &proof.proof)?;
    let (ms, output) = (median(&runs_ms), proof.output_preimage);
    println!("{}", json!({"ms": ms, "runs_ms": runs_ms, "cold_ms": cold_ms, "output": output}));
    Ok(())
}
