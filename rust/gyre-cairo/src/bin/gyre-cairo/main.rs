//! The program `gyre-cairo`, and its commands.

#![feature(alloc_error_hook)]

mod arguments;
mod batch;
mod bench;
mod job;
mod memory;
mod outputs;
mod prove;
mod provers;
mod report;
mod run_only;
mod runs;
mod timing;
mod verify;

use std::process::ExitCode;

use clap::Parser;
use gyre_cairo::{Result, compile_kernels};

use arguments::Command;

fn main() -> ExitCode {
    let command = Command::parse();
    memory::unwind_when_refused();
    gyre_program::main("gyre-cairo", || perform(command))
}

fn perform(command: Command) -> Result<()> {
    match command {
        Command::Prove(arguments) => prove::prove(&arguments),
        Command::Verify(arguments) => verify::verify(&arguments),
        Command::Run(arguments) => run_only::run(&arguments),
        Command::Batch(arguments) => batch::batch(&arguments),
        Command::Worker(arguments) => batch::work(&arguments),
        Command::Compile(device) => compile_kernels(&device.open()?),
        Command::Bench(arguments) => bench::bench(&arguments),
    }
}
