//! The program `gyre-cairo`: its commands, and its exit codes, which are those of `gyre`.

#![feature(alloc_error_hook)]

mod arguments;
mod batch;
mod bench;
mod job;
mod log;
mod memory;
mod outputs;
mod prove;
mod provers;
mod report;
mod runs;

use std::fmt::Display;
use std::io::Write;
use std::iter;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::Parser;
use gyre_cairo::terminal::is_invisible;
use gyre_cairo::{
    Error, ErrorKind, Felt252, Result, Verifier, compile_kernels, read_felts, read_params,
};
use serde_json::json;

use arguments::{Command, Run, Verify};
use job::ProofSettings;

fn main() -> ExitCode {
    let command = Command::parse();
    memory::unwind_when_refused();
    // Upstream's panics on bad input are caught, and become errors.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let Err(error) = caught(|| perform(command)) else { return ExitCode::SUCCESS };
    log::report(&error);
    ExitCode::from(exit_code(error.kind))
}

/// Makes an error of a panic, so that it ends no other work.
fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let fault =
            |_| Error::new(ErrorKind::Internal, "a fault of Gyre's: RUST_BACKTRACE=1 shows where");
        Err(panic.downcast().map_or_else(fault, |error| *error))
    })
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
        Command::Verify(arguments) => verify(&arguments),
        Command::Run(arguments) => run(&arguments),
        Command::Batch(arguments) => batch::batch(&arguments),
        Command::Compile(device) => compile_kernels(&device.open()?),
        Command::Bench(arguments) => bench::bench(&arguments),
    }
}

fn run(arguments: &Run) -> Result<()> {
    let job = arguments.input.job(&arguments.task, &ProofSettings::default(), &arguments.sides)?;
    let files = outputs::reserve(iter::once((&job, None)))?;
    let run = job.task.run()?;
    outputs::write(&files[0], &job.contents_of_sides(&run)?)?;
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

fn verify(arguments: &Verify) -> Result<()> {
    let mut verifier = Verifier::default();
    if let Some(bits) = arguments.min_security {
        verifier = verifier.with_min_security(bits);
    }
    if let Some(path) = &arguments.params {
        verifier = verifier.with_params(&read_params(path)?, &arguments.engine.open()?);
    }
    if let Some(hash) = arguments.program_hash {
        verifier = verifier.with_program(hash, &arguments.builtins);
    }
    if let Some(path) = &arguments.program_output {
        verifier = verifier.with_output(&read_felts(path)?);
    }
    let verdict = verifier.verify(&arguments.proof)?;
    if arguments.json {
        return print(json!(verdict));
    }
    let (bits, proven_bits) = (verdict.security_bits, verdict.proven_bits);
    print(format!("accepted, at {bits} bits of security ({proven_bits} proven)"))?;
    print(format!("program hash: {}", verdict.program_hash))?;
    print(format!("builtins: {}", verdict.builtins.join(",")))?;
    print(format!("output: [{}]", verdict.output.join(", ")))
}

/// Writes invisible characters as JSON's escapes, since serde_json leaves most of them raw. Unlike
/// `println!`, it does not panic at a closed pipe.
fn print(line: impl Display) -> Result<()> {
    let escaped = |c| match c {
        _ if is_invisible(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    writeln!(std::io::stdout(), "{}", String::from_iter(line.to_string().chars().map(escaped)))
        .map_err(|error| Error::invalid_input(format!("standard output: {error}")))
}
