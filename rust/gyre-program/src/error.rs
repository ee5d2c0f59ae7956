//! Makes errors, also from upstream's panics.

use std::fmt::Display;
use std::path::Path;

use gyre_sys::catch_panic;

use crate::{Error, ErrorKind, Result};

pub fn rejection(reason: impl Display) -> Error {
    Error::new(ErrorKind::Rejected, format!("the proof is rejected: {reason}"))
}

pub fn about_file(path: &Path, cause: impl Display) -> Error {
    Error::invalid_input(format!("{}: {cause}", path.display()))
}

/// Names the file in an error of any kind.
pub fn in_file(path: &Path) -> impl Fn(Error) -> Error {
    move |error| Error::new(error.kind, format!("{}: {}", path.display(), error.message))
}

pub fn out_of_host_memory(cause: impl Display) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("out of host memory: {cause}"))
}

/// Starts rayon's threads, unless they run. Left to upstream's first use of them, a failure would
/// be a panic like those on a false proof.
pub fn start_threads() -> Result<()> {
    catch_panic(rayon::current_num_threads, |cause| refused_thread(cause)).map(drop)
}

pub fn refused_thread(cause: impl Display) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("cannot start a thread: {cause}"))
}

/// Upstream panics on much of its bad input. `error` takes the panic's message.
pub fn catching<T>(work: impl FnOnce() -> T, error: impl FnOnce(&str) -> Error) -> Result<T> {
    start_threads()?;
    catch_panic(work, error)
}
