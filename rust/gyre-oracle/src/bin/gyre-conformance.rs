use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgGroup, Parser};
use gyre_oracle::conformance::{Gyre, Suite, vectors};

/// A run of this many random cases must meet every feature.
const FULL_RUN: u64 = 240;

/// Compares Gyre with Stwo 2.3.0, byte for byte and both ways, on examples and random AIRs.
#[derive(Parser)]
#[command(name = "gyre-conformance", group = ArgGroup::new("mode").required(true))]
struct Arguments {
    /// The program to test
    #[arg(long, value_name = "PATH", group = "mode")]
    gyre: Option<PathBuf>,
    /// Test the oracle alone: Stwo proves and verifies every case
    #[arg(long, group = "mode")]
    stwo_only: bool,
    /// Write the stored vectors and do nothing else
    #[arg(long, value_name = "DIR", group = "mode")]
    write_vectors: Option<PathBuf>,
    /// Where Gyre proves
    #[arg(long, default_value = "cpu", value_parser = ["cpu", "gpu"])]
    device: String,
    /// The number of random cases
    #[arg(long, value_name = "N", default_value_t = FULL_RUN)]
    cases: u64,
    /// Selects the random cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run this random case and nothing else
    #[arg(long, value_name = "INDEX", conflicts_with_all = ["cases", "examples", "vectors"])]
    only: Option<u64>,
    /// Also run each folder in DIR that has air.json and traces/
    #[arg(long, value_name = "DIR")]
    examples: Option<PathBuf>,
    /// Also check that the vectors in DIR are what --write-vectors makes
    #[arg(long, value_name = "DIR")]
    vectors: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    if let Some(root) = &arguments.write_vectors {
        vectors::write(root)?;
        return Ok(ExitCode::SUCCESS);
    }
    let gyre =
        arguments.gyre.clone().map(|program| Gyre { program, device: arguments.device.clone() });
    let mut suite = Suite::new(gyre);
    match arguments.only {
        Some(index) => suite.run_random_case(arguments.seed, index)?,
        None => run_all(&mut suite, &arguments)?,
    }
    println!("{} passed, {} failed", suite.passed, suite.failed);
    Ok(if suite.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_all(suite: &mut Suite, arguments: &Arguments) -> Result<()> {
    if let Some(root) = &arguments.vectors {
        suite.check_vectors(root);
    }
    if let Some(root) = &arguments.examples {
        suite.run_examples(root)?;
    }
    for index in 0..arguments.cases {
        suite.run_random_case(arguments.seed, index)?;
    }
    suite.run_negative_controls(arguments.seed)?;
    suite.print_coverage();
    if arguments.cases >= FULL_RUN {
        suite.require_full_coverage();
    }
    Ok(())
}
