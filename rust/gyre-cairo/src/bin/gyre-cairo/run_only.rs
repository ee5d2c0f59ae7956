//! The command `run`, which proves nothing.

use std::iter;

use gyre_cairo::{Felt252, Result};
use serde_json::json;

use super::arguments::RunOnly;
use super::job::ProofSettings;
use super::outputs;
use gyre_program::terminal::print;

pub fn run(arguments: &RunOnly) -> Result<()> {
    let job = arguments.flags.job(
        &arguments.task,
        &ProofSettings::default().read()?,
        &arguments.sides,
    )?;
    let files = outputs::reserve(iter::once((Some(&job), None)), &[])?;
    let run = job.task.run()?;
    gyre_program::outputs::write(&files[0], &job.contents_of_sides(&run)?)?;
    let (steps, output) =
        (run.n_steps(), Vec::from_iter(run.output.iter().map(Felt252::to_hex_string)));
    let bootloader = run.bootloader.map(|own| own.to_string());
    if arguments.json {
        return print(json!({"steps": steps, "bootloader": bootloader, "output": output}));
    }
    print(format!("steps: {steps}"))?;
    bootloader.map(|name| print(format!("bootloader: {name}"))).transpose()?;
    print(format!("output: [{}]", output.join(", ")))
}
