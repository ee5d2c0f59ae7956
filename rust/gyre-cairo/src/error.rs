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

/// Upstream panics on much of its bad input. `error` takes the panic's message.
pub fn catching<T>(work: impl FnOnce() -> T, error: impl FnOnce(&str) -> Error) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        error(owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause was given"))
    })
}
