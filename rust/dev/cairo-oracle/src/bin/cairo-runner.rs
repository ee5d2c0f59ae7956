//! Upstream's runner and adapter.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use cairo_program_runner_lib::utils::get_program;
use cairo_program_runner_lib::{PRIVACY_SIMPLE_BOOTLOADER_COMPILED_JSON, cairo_run_program};
use cairo_vm::cairo_run::CairoRunConfig;
use cairo_vm::types::layout_name::LayoutName;
use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Runs a compiled program, and writes it as a prover input.
    Adapt {
        program: PathBuf,
        out: PathBuf,
        #[arg(long)]
        input: Option<PathBuf>,
        #[arg(long, default_value = "all_cairo_stwo")]
        layout: LayoutName,
    },
    /// Writes the privacy bootloader.
    Bootloader { out: PathBuf },
    /// Runs a compiled program from its `main`, and writes it as a PIE.
    Pie { program: PathBuf, out: PathBuf },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Adapt { program, out, input, layout } => {
            fs::write(out, serde_json::to_vec(&cairo_oracle::run(&program, input, layout)?)?)?;
        }
        Command::Bootloader { out } => fs::write(out, PRIVACY_SIMPLE_BOOTLOADER_COMPILED_JSON)?,
        Command::Pie { program, out } => {
            let config = CairoRunConfig { layout: LayoutName::all_cairo, ..Default::default() };
            let pie =
                cairo_run_program(&get_program(&program)?, None, config, None)?.get_cairo_pie()?;
            let merges_segments = true;
            pie.write_zip_file(&out, merges_segments)?;
        }
    }
    Ok(())
}
