//! The program `gyre-cairo`: its commands, and its exit codes, which are those of `gyre`.

mod arguments;
mod bench;
mod log;
mod outputs;
mod prove;
mod runs;

use std::fmt::Display;
use std::io::Write;
use std::panic;
use std::process::ExitCode;

use clap::Parser;
use gyre_cairo::{ChannelHash, Error, ErrorKind, Result, Verifier, compile_kernels, read_params};
use serde_json::json;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;

use arguments::{Command, Verify};

/// Calls a function that is generic over the channel.
macro_rules! with_hash {
    ($params:ident, $module:ident::$function:ident($arguments:ident)) => {
        match $params.channel_hash {
            ChannelHash::Blake2s => $module::$function::<Blake2sMerkleChannel>,
            ChannelHash::Blake2sM31 => $module::$function::<Blake2sM31MerkleChannel>,
            ChannelHash::Poseidon252 => $module::$function::<Poseidon252MerkleChannel>,
        }
        (&$arguments, &$params)
    };
}

fn main() -> ExitCode {
    let command = Command::parse();
    // Upstream's panics on bad input are caught, and become errors.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let outcome = panic::catch_unwind(|| run(command)).unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Internal, "a fault of Gyre's: RUST_BACKTRACE=1 shows where"))
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    log::report(&error);
    ExitCode::from(exit_code(error.kind))
}

fn exit_code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Rejected | ErrorKind::Unsatisfied => 1,
        ErrorKind::InvalidInput => 2,
        _ => 3,
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Prove(arguments) => {
            let params = arguments.run.params()?;
            with_hash!(params, prove::prove(arguments))
        }
        Command::Bench(arguments) => {
            let params = arguments.run.params()?;
            with_hash!(params, bench::bench(arguments))
        }
        Command::Verify(arguments) => verify(&arguments),
        Command::Compile(device) => compile_kernels(&device.open()?),
    }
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
        _ if log::is_invisible(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    writeln!(std::io::stdout(), "{}", String::from_iter(line.to_string().chars().map(escaped)))
        .map_err(|error| Error::invalid_input(format!("standard output: {error}")))
}
