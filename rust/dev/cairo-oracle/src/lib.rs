//! StarkWare's runners and provers, untouched, behind command lines. Tests compare `gyre-cairo` with
//! them, and benchmarks time them. They share no code with it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use cairo_program_runner_lib::utils::{get_cairo_run_config, get_program};
use cairo_program_runner_lib::{ProgramInput, cairo_run_program};
use cairo_vm::types::layout_name::LayoutName;
use stwo_cairo_adapter::ProverInput;
use stwo_cairo_adapter::adapter::adapt;

/// Runs a Cairo 0 program, such as a bootloader, with the settings of `stwo-run-and-prove`.
pub fn run(program: &Path, input: Option<PathBuf>, layout: LayoutName) -> Result<ProverInput> {
    let (proof_mode, leaves_unpadded, allows_missing, relocates) = (true, true, true, false);
    let config = get_cairo_run_config(
        &None,
        layout,
        proof_mode,
        leaves_unpadded,
        allows_missing,
        relocates,
    )?;
    adapt(&cairo_run_program(&get_program(program)?, input.map(ProgramInput::Path), config, None)?)
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

pub fn median(times: &[f64]) -> Option<f64> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied()
}
