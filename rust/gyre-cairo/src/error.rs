//! Makes errors, also from upstream's panics.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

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
    let failure =
        |cause: &str| Error::new(ErrorKind::OutOfMemory, format!("cannot start a thread: {cause}"));
    catch_panic(rayon::current_num_threads, failure).map(drop)
}

/// Upstream panics on much of its bad input. `error` takes the panic's message.
pub fn catching<T>(work: impl FnOnce() -> T, error: impl FnOnce(&str) -> Error) -> Result<T> {
    start_threads()?;
    catch_panic(work, error)
}

fn catch_panic<T>(work: impl FnOnce() -> T, error: impl FnOnce(&str) -> Error) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        // A program's hook for failed allocations may unwind with one.
        if let Some(own) = panic.downcast_ref::<Error>() {
            return own.clone();
        }
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        error(owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause was given"))
    })
}
