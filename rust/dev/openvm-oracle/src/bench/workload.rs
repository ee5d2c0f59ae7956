//! The command line that both peers take, and the workload that it names.

use std::fs;
use std::num::ParseIntError;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum, value_parser};
use openvm_stark_backend::SystemParams;
use openvm_stark_backend::prover::MatrixDimensions;
use openvm_stark_sdk::config::{
    MAX_APP_LOG_STACKED_HEIGHT, WHIR_MAX_LOG_FINAL_POLY_LEN, app_params_with_100_bits_security,
};
use serde::Serialize;

use super::{files, reth, vm};
use crate::keccak;
use crate::statement::{Keys, Trace};

/// Keccak has more columns than a stack may, so each stacked column holds 2^4 of them.
const KECCAK_LOG_PACKING: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Name {
    Reth,
    Keccak,
    Vm,
    Files,
}

#[derive(Clone, Copy)]
pub enum Segments {
    One(usize),
    All,
}

impl FromStr for Segments {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "all" { Ok(Self::All) } else { text.parse().map(Self::One) }
    }
}

#[derive(Args)]
pub struct Arguments {
    pub(super) workload: Name,
    /// The log height of the tallest table [default: 17 for keccak, otherwise 22]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(3..=23))]
    log_rows: Option<u32>,
    /// Timed runs, after one warm-up
    #[arg(long, value_name = "R", default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    pub(super) repeats: u32,
    /// reth: the block's profile, a segment on each line
    #[arg(long, value_name = "FILE", required_if_eq("workload", "reth"))]
    profile: Option<PathBuf>,
    /// reth: the line, counted from 0, or all
    #[arg(long, value_name = "N|all", default_value = "115")]
    pub(super) segment: Segments,
    /// vm: the example's folder
    #[arg(long, value_name = "DIR", default_value = "examples/vm")]
    example: PathBuf,
    /// keccak: write air.json, key.bin and traces/ here, for `gyre bench keccak --inputs`
    #[arg(long, value_name = "DIR")]
    write_inputs: Option<PathBuf>,
    /// files: a folder that gyre-openvm exported
    #[arg(long, value_name = "DIR", required_if_eq("workload", "files"))]
    #[arg(conflicts_with = "log_rows")]
    inputs: Option<PathBuf>,
}

pub struct Workload {
    pub keys: Keys,
    pub traces: Vec<Trace>,
}

impl Workload {
    /// Of the tallest table.
    fn log_rows(&self) -> Option<u32> {
        self.traces.iter().map(|trace| trace.common.height().ilog2()).max()
    }
}

impl Arguments {
    pub(super) fn log_rows_of(&self, workload: &Workload) -> Option<u32> {
        if self.workload == Name::Files { workload.log_rows() } else { Some(self.log_rows()) }
    }

    fn log_rows(&self) -> u32 {
        self.log_rows.unwrap_or(if self.workload == Name::Keccak { 17 } else { 22 })
    }

    fn profile(&self) -> Result<&Path> {
        ensure!(self.workload == Name::Reth, "only reth has segments");
        self.profile.as_deref().context("reth needs --profile")
    }

    pub(super) fn n_segments(&self) -> Result<usize> {
        reth::n_segments(self.profile()?)
    }

    /// Only reth has a use for `segment`.
    pub(super) fn make_workload(&self, segment: usize) -> Result<Workload> {
        let is_keccak = self.workload == Name::Keccak;
        ensure!(is_keccak || self.write_inputs.is_none(), "only keccak takes --write-inputs");
        let is_files = self.workload == Name::Files;
        ensure!(is_files || self.inputs.is_none(), "only files takes --inputs");
        match self.workload {
            Name::Reth => reth::workload(self.profile()?, segment, self.log_rows()),
            Name::Vm => vm::workload(&self.example, self.log_rows()),
            Name::Keccak => self.keccak(),
            Name::Files => files::workload(self.inputs.as_ref().context("files needs --inputs")?),
        }
    }

    fn keccak(&self) -> Result<Workload> {
        let keys = keccak::keys(app_params(self.log_rows() + KECCAK_LOG_PACKING)?)?;
        let trace = keccak::trace(self.log_rows())?;
        if let Some(folder) = &self.write_inputs {
            keccak::write_instance(&trace, folder)?;
            fs::write(folder.join("key.bin"), keys.postcard()?).context("key.bin")?;
        }
        Ok(Workload { keys, traces: vec![trace] })
    }
}

/// The application preset at that stacked height, or at the least that leaves WHIR a round.
pub fn app_params(log_stack: u32) -> Result<SystemParams> {
    let log_stack = (log_stack as usize).max(WHIR_MAX_LOG_FINAL_POLY_LEN + 1);
    ensure!(log_stack <= MAX_APP_LOG_STACKED_HEIGHT, "no preset stacks 2^{log_stack} rows");
    Ok(app_params_with_100_bits_security(log_stack))
}
