//! Runs the program under test.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail};

use crate::settings::Settings;

const EXIT_FALSE: i32 = 1;

pub struct Gyre {
    pub program: PathBuf,
    pub device: String,
}

impl Gyre {
    /// Proves `air.json` and `traces/` of `folder`.
    pub fn prove(&self, folder: &Path, settings: &Settings, proof: &Path) -> Result<()> {
        let mut command = self.command("prove");
        command.args([folder.join("air.json"), folder.join("traces")]).arg("-o").arg(proof);
        run(command.args(["--device", &self.device]).args(settings.flags()), 0).map(drop)
    }

    pub fn export(&self, proof: &Path) -> Result<String> {
        run(self.command("export").arg(proof), 0)
    }

    pub fn export_statement(&self, proof: &Path) -> Result<String> {
        run(self.command("export").arg(proof).arg("--statement"), 0)
    }

    pub fn expect_accepted(&self, folder: &Path, proof: &Path) -> Result<()> {
        self.verify(folder, proof, 0)
    }

    pub fn expect_rejected(&self, folder: &Path, proof: &Path) -> Result<()> {
        self.verify(folder, proof, EXIT_FALSE)
    }

    fn verify(&self, folder: &Path, proof: &Path, exit_code: i32) -> Result<()> {
        let mut command = self.command("verify");
        command.arg(folder.join("air.json")).arg(proof).args(["--min-security", "0"]);
        run(&mut command, exit_code).map(drop)
    }

    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(verb);
        command
    }
}

/// The standard output of a command that must end with `exit_code`.
fn run(command: &mut Command, exit_code: i32) -> Result<String> {
    let Output { status, stdout, stderr } =
        command.output().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    if status.code() != Some(exit_code) {
        let arguments: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
        bail!(
            "`gyre {}` ended with {status}, not {exit_code}: {}",
            arguments.join(" "),
            String::from_utf8_lossy(&stderr).trim()
        );
    }
    Ok(String::from_utf8(stdout)?)
}
