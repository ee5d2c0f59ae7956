//! OpenVM's CUDA code takes the first visible GPU before `main`, and aborts without one. So it is in
//! a second build of this program, which takes over a process once its GPU is known.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::Command;

use gyre_openvm_sdk::{Error, Result};
use gyre_program::error::about_file;
use gyre_program::terminal::say;

const NAME: &str = "gyre-openvm-cuda";
const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";

/// It returns only if this program must do the work itself.
pub fn take_over_proof(gpu: &str) -> Result<()> {
    let mut words = Vec::from_iter(env::args_os().skip(1));
    words.insert(1, "--on-visible-gpu".into());
    take_over(gpu.as_ref(), words)
}

/// The jobs library shows a worker its own GPU, or none.
pub fn take_over_worker() -> Result<()> {
    match env::var_os(VISIBLE_DEVICES) {
        Some(gpu) if !gpu.is_empty() => take_over(&gpu, env::args_os().skip(1).collect()),
        _ => Ok(()),
    }
}

fn take_over(gpu: &OsStr, words: Vec<OsString>) -> Result<()> {
    if cfg!(feature = "cuda") {
        return Ok(());
    }
    let own = env::current_exe()
        .map_err(|error| Error::invalid_input(format!("cannot find this program: {error}")))?;
    let path = own.with_file_name(NAME);
    if !path.exists() {
        let path = path.display();
        say(&format!("note: the CPU writes the traces, far more slowly, as there is no {path}"));
        return Ok(());
    }
    Err(about_file(&path, Command::new(&path).args(words).env(VISIBLE_DEVICES, gpu).exec()))
}
