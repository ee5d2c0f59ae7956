//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::Write;

use gyre_cairo::terminal::{is_invisible, say};
use gyre_cairo::{Error, Result};

pub fn report(error: &Error) {
    say(&format!("gyre-cairo: {error}"));
}

/// Writes invisible characters as JSON's escapes, since serde_json leaves most of them raw. Unlike
/// `println!`, it does not panic at a closed pipe.
pub fn print(line: impl Display) -> Result<()> {
    let escaped = |c| match c {
        _ if is_invisible(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    writeln!(std::io::stdout(), "{}", String::from_iter(line.to_string().chars().map(escaped)))
        .map_err(|error| Error::invalid_input(format!("standard output: {error}")))
}
