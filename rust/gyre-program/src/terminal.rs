//! Results go to standard output, and all else to standard error. Both may quote users' files.

use std::fmt::Display;
use std::io::Write;

use crate::{Error, Result};

/// Controls, and what would mislead a reader: unusual spaces, line separators, direction marks.
fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{a0}' | '\u{61c}' | '\u{2000}'..='\u{200f}' | '\u{feff}')
        || matches!(character, '\u{2028}'..='\u{202f}' | '\u{2060}'..='\u{206f}')
}

/// Messages quote users' files and their names, so they are escaped and cut short.
pub fn say(message: &str) {
    const MOST_CHARACTERS: usize = 4000;
    let mut text = String::new();
    for character in message.chars().take(MOST_CHARACTERS) {
        match character {
            '\n' => text.push_str("\n  "),
            _ if is_invisible(character) => text.extend(character.escape_default()),
            _ => text.push(character),
        }
    }
    // A closed standard error must not change the exit code, as the panic of `eprintln!` would.
    _ = writeln!(std::io::stderr(), "{text}");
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
