//! The program `gyre-openvm`, and its commands.

mod arguments;
mod batch;
mod cuda_program;
mod job;
mod nodes;
mod prints;
mod prove;
mod spread;
mod verify;

use std::process::ExitCode;

use clap::Parser;
use gyre_openvm_sdk::Result;

use arguments::Command;

fn main() -> ExitCode {
    let command = Command::parse();
    gyre_program::main("gyre-openvm", || perform(&command))
}

fn perform(command: &Command) -> Result<()> {
    if command.is_worker_process() {
        cuda_program::take_over_worker()?;
    }
    match command {
        Command::Prove(arguments) => prove::prove(arguments),
        Command::Verify(arguments) => verify::verify(arguments),
        Command::Batch(arguments) => batch::batch(arguments),
        Command::Worker(arguments) => batch::work(arguments),
        Command::Nodes(arguments) => nodes::serve(arguments),
    }
}
