//! Text from users' files, on its way to a terminal.

use std::io::Write;

/// Controls, and what would mislead a reader: unusual spaces, line separators, direction marks.
pub fn is_invisible(character: char) -> bool {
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
