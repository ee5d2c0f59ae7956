//! The program `gyre-cairo`: its commands, and its exit codes, which are those of `gyre`.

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
mod terminal;
mod timing;
mod verify;

use std::panic;
use std::process::ExitCode;

use clap::Parser;
use gyre_cairo::{Error, ErrorKind, Result, compile_kernels};

use arguments::Command;

fn main() -> ExitCode {
    let command = Command::parse();
    memory::unwind_when_refused();
    // Upstream's panics on bad input are caught, and become errors.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let Err(error) = caught(|| perform(command)) else { return ExitCode::SUCCESS };
    terminal::report(&error);
    ExitCode::from(exit_code(error.kind))
}

/// Makes an error of a panic, so that it ends no other work.
fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let fault = |_: &str| {
        Error::new(ErrorKind::Internal, "a fault of Gyre's: RUST_BACKTRACE=1 shows where")
    };
    gyre_sys::catch_panic(work, fault)?
}

fn exit_code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Rejected | ErrorKind::Unsatisfied => 1,
        ErrorKind::InvalidInput => 2,
        _ => 3,
    }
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
