//! What the programs `gyre-cairo` and `gyre-openvm` share, so that they behave as `gyre` does. It is
//! no interface for users.

pub mod error;
pub mod files;
pub mod flags;
pub mod jobs;
pub mod outputs;
pub mod terminal;

use std::panic;
use std::process::ExitCode;

use gyre_sys::{Error, ErrorKind, Result};

/// The `main` of the program of that name.
pub fn main(name: &str, work: impl FnOnce() -> Result<()>) -> ExitCode {
    // Upstream's panics on bad input are caught, and become errors.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| {}));
    }
    let Err(error) = caught(work) else { return ExitCode::SUCCESS };
    terminal::say(&format!("{name}: {error}"));
    ExitCode::from(exit_code(error.kind))
}

/// Makes an error of a panic, so that it ends no other work.
pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let fault = |_: &str| {
        Error::new(ErrorKind::Internal, "a fault of Gyre's: RUST_BACKTRACE=1 shows where")
    };
    gyre_sys::catch_panic(work, fault)?
}

pub fn exit_code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Rejected | ErrorKind::Unsatisfied => 1,
        ErrorKind::InvalidInput => 2,
        _ => 3,
    }
}
