use std::process::ExitCode;

use anyhow::Result;
use openvm_oracle::conformance::OpenVm;

fn main() -> Result<ExitCode> {
    harness::conformance::main::<OpenVm>()
}
