//! OpenVM writes what a guest prints to standard output, in each of the three runs that a proof
//! takes. That would spoil the results there, and is of use only when the guest fails.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;

use gyre_openvm_sdk::{Error, ErrorKind, GUEST_FAILS, Result};
use rustix::stdio::dup2_stdout;

/// Standard output goes to a nameless file while it lasts.
pub struct Prints {
    file: File,
    stdout: OwnedFd,
}

impl Prints {
    pub fn capture() -> Result<Self> {
        let redirect = || {
            let (file, stdout) =
                (tempfile::tempfile()?, io::stdout().as_fd().try_clone_to_owned()?);
            dup2_stdout(&file)?;
            Ok(Self { file, stdout })
        };
        redirect().map_err(|error: io::Error| {
            Error::new(ErrorKind::InvalidInput, format!("cannot make a temporary file: {error}"))
        })
    }

    /// Adds the guest's last words to its failure. They have the message of a panic.
    pub fn explain(&self, error: Error) -> Error {
        match error.message.starts_with(GUEST_FAILS).then(|| self.tail()) {
            Some(Ok(tail)) if !tail.is_empty() => {
                Error::new(error.kind, format!("{}. It printed last:\n{tail}", error.message))
            }
            _ => error,
        }
    }

    fn tail(&self) -> io::Result<String> {
        const SEARCHED_BYTES: u64 = 16 << 20;
        const SHOWN_LINES: usize = 4;
        io::stdout().flush()?;
        let n_bytes = self.file.metadata()?.len();
        let mut bytes = vec![0; n_bytes.min(SEARCHED_BYTES) as usize];
        self.file.read_exact_at(&mut bytes, n_bytes.saturating_sub(SEARCHED_BYTES))?;
        let text = String::from_utf8_lossy(&bytes);
        let lines = Vec::from_iter(text.trim().lines());
        // Earlier segments may go on printing after the meter has come to the panic.
        let panic = lines.iter().rposition(|line| line.contains("panicked at"));
        let first = panic.unwrap_or(lines.len().saturating_sub(SHOWN_LINES));
        let shown = &lines[first..lines.len().min(first + SHOWN_LINES)];
        // Another run's copy of the message may follow, where the two have printed in turns.
        let repeat = panic.and((2..shown.len()).find(|&index| shown[index].starts_with(shown[1])));
        Ok(shown[..repeat.unwrap_or(shown.len())].join("\n"))
    }
}

impl Drop for Prints {
    fn drop(&mut self) {
        _ = io::stdout().flush();
        _ = dup2_stdout(&self.stdout);
    }
}
