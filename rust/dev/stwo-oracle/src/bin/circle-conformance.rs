use std::process::ExitCode;

use anyhow::Result;
use stwo_oracle::conformance::Stwo;

fn main() -> Result<ExitCode> {
    harness::conformance::main::<Stwo>()
}
