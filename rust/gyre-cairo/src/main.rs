//! The program `gyre-cairo`.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::main()
}
