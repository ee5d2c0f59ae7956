//! A conformance program: its command line, and the running of an [`Oracle`]'s checks against the
//! `gyre` program.

mod coverage;
mod formula_features;
mod gyre;
mod placement;
mod recipe_features;
mod suite;
mod vectors;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;

use anyhow::{Result, ensure};
use clap::{ArgGroup, CommandFactory, FromArgMatches, Parser};

use self::suite::{Score, Suite};
use crate::Protocol;
use crate::air::Air;
use crate::io::Folder;

pub use coverage::Features;
pub use gyre::{Call, Gyre};
pub use placement::{Expected, Job, Placement};
pub use recipe_features::load_with_features;
pub use suite::{Check, Workspace, all_of};

/// A run of this many random cases must meet every feature.
const FULL_RUN: u64 = 240;

pub trait Oracle: 'static {
    /// The first line of the help.
    const ABOUT: &str;
    /// Examples that name another are left out, since their values may not be in this field.
    const PROTOCOL: Protocol;

    /// The checks of the instance in `folder`, which is called `name`.
    fn example_checks(name: &str, folder: &Path) -> Vec<Check>;

    fn random_check(seed: u64, index: u64) -> Check;

    /// What every run checks besides examples, vectors and random cases.
    fn standing_checks(seed: u64) -> Vec<Check>;

    /// Small instances with upstream's proofs, to be stored so that Gyre's tests need no Rust.
    fn vectors() -> Result<Vec<(&'static str, Folder)>>;
}

#[derive(Parser)]
#[command(group = ArgGroup::new("mode").required(true))]
struct Arguments {
    /// The program to test
    #[arg(long, value_name = "PATH", group = "mode")]
    gyre: Option<PathBuf>,
    /// Test the oracle alone: upstream proves and verifies every case
    #[arg(long, group = "mode")]
    upstream_only: bool,
    /// Write the stored vectors and do nothing else
    #[arg(long, value_name = "DIR", group = "mode")]
    write_vectors: Option<PathBuf>,
    /// Where Gyre proves
    #[arg(long, default_value = "cpu", value_parser = ["cpu", "gpu"])]
    device: String,
    /// The program with the GPU simulator, which then takes turns with the device at the cases
    /// that are proved on several ranks and in every tier
    #[arg(long, value_name = "PATH", requires = "gyre")]
    simulator: Option<PathBuf>,
    /// The number of random cases
    #[arg(long, value_name = "N", default_value_t = FULL_RUN)]
    cases: u64,
    /// Selects the random cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run these random cases and nothing else
    #[arg(long, value_name = "INDEX", num_args = 1.., conflicts_with = "cases")]
    only: Vec<u64>,
    /// Also run each folder in DIR that has air.json and traces/, unless it names another protocol
    #[arg(long, value_name = "DIR")]
    examples: Option<PathBuf>,
    /// Also check that the vectors in DIR are what --write-vectors makes
    #[arg(long, value_name = "DIR")]
    vectors: Option<PathBuf>,
    /// How many checks run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Keep every check's files in DIR, and not only those of failures
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

pub fn main<O: Oracle>() -> Result<ExitCode> {
    let matches = Arguments::command().about(O::ABOUT).get_matches();
    let arguments = Arguments::from_arg_matches(&matches)?;
    if let Some(root) = &arguments.write_vectors {
        vectors::write(root, &O::vectors()?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let checks = checks::<O>(&arguments)?;
    let suite = Suite {
        gyre: arguments.gyre.map(|program| Gyre::new(program, arguments.device)),
        simulator: arguments.simulator.map(Gyre::simulated),
        jobs: arguments.jobs.map_or_else(thread::available_parallelism, Ok)?.get(),
        keep: arguments.keep,
    };
    let Score { passed, mut failed, coverage } = suite.run(checks);
    if arguments.only.is_empty() {
        print!("Cases with each feature:\n{coverage}");
        let missing = coverage.missing();
        if arguments.cases >= FULL_RUN && !missing.is_empty() {
            println!("FAILED coverage\n  no case had: {}", missing.join("; "));
            failed += 1;
        }
    }
    println!("{passed} passed, {failed} failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn checks<O: Oracle>(arguments: &Arguments) -> Result<Vec<Check>> {
    let random = |index| O::random_check(arguments.seed, index);
    if !arguments.only.is_empty() {
        return Ok(arguments.only.iter().copied().map(random).collect());
    }
    // These include the slowest, which should not start last.
    let mut checks = O::standing_checks(arguments.seed);
    if let Some(root) = arguments.vectors.clone() {
        checks.push(Check::new("vectors", move |_| vectors::check(&root, &O::vectors()?)));
    }
    if let Some(root) = &arguments.examples {
        let mut folders = vectors::instance_folders(root)?;
        folders.retain(|folder| folder.join("traces").is_dir());
        ensure!(!folders.is_empty(), "{} holds no example", root.display());
        for folder in &folders {
            let protocol = Air::load(&folder.join("air.json"))?.protocol;
            if protocol.is_some_and(|named| named != O::PROTOCOL.name()) {
                continue;
            }
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            checks.extend(O::example_checks(&name, folder));
        }
    }
    checks.extend((0..arguments.cases).map(random));
    Ok(checks)
}
