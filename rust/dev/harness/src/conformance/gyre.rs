//! Runs the program under test.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

const EXIT_FALSE: i32 = 1;
/// Two empty descriptions, for the simulator's usual GPU.
const TWO_GPUS: &str = ";";

pub struct Gyre {
    program: PathBuf,
    pub device: String,
    is_simulated: bool,
}

impl Gyre {
    pub(super) fn new(program: PathBuf, device: String) -> Self {
        Self { program, device, is_simulated: false }
    }

    /// `program` links the simulator.
    pub(super) fn simulated(program: PathBuf) -> Self {
        Self { program, device: "gpu".into(), is_simulated: true }
    }

    pub(super) fn backend(&self) -> &str {
        if self.is_simulated { "simulator" } else { &self.device }
    }

    pub(super) fn plan(&self, air: &Path, traces: &Path) -> Call {
        self.call("plan").args([air, traces]).flag("--device", &self.device)
    }

    pub fn key(&self, air: &Path, traces: &Path, key: &Path) -> Call {
        self.call("key").args([air, traces]).flag("-o", key).flag("--device", &self.device)
    }

    pub fn prove(&self, air: &Path, traces: &Path, proof: &Path) -> Call {
        self.call("prove").args([air, traces]).flag("-o", proof).flag("--device", &self.device)
    }

    pub fn verify(&self, air: &Path, proof: &Path) -> Call {
        self.call("verify").args([air, proof]).flag("--min-security", "0")
    }

    pub fn export(&self) -> Call {
        self.call("export")
    }

    fn call(&self, verb: &str) -> Call {
        let mut command = Command::new(&self.program);
        // Cases share the cores, so a thread that spins while it waits only delays the others.
        command.env("OMP_WAIT_POLICY", "passive").arg(verb);
        if self.is_simulated {
            command.env("GYRE_SIMULATED_GPUS", TWO_GPUS).env_remove("CUDA_VISIBLE_DEVICES");
        }
        Call(command)
    }
}

#[must_use]
pub struct Call(Command);

impl Call {
    pub fn args(mut self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.0.args(words);
        self
    }

    pub fn flag(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.args([name.as_ref(), value.as_ref()])
    }

    /// The standard output of a call that must succeed.
    pub fn output(self) -> Result<Vec<u8>> {
        self.run(0)
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        Ok(serde_json::from_slice(&self.args(["--json"]).output()?)?)
    }

    pub fn expect_done(self) -> Result<()> {
        self.run(0).map(drop)
    }

    /// Expects the exit code of a rejected proof or of a trace that breaks its AIR.
    pub fn expect_false(self) -> Result<()> {
        self.run(EXIT_FALSE).map(drop)
    }

    fn run(self, exit_code: i32) -> Result<Vec<u8>> {
        let Self(mut command) = self;
        let Output { status, stdout, stderr } = command
            .output()
            .with_context(|| format!("cannot start {:?}", command.get_program()))?;
        if status.code() != Some(exit_code) {
            let arguments: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
            bail!(
                "`gyre {}` ended with {status}, not {exit_code}: {}",
                arguments.join(" "),
                String::from_utf8_lossy(&stderr).trim()
            );
        }
        Ok(stdout)
    }
}
