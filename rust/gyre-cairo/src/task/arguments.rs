//! What a program is given.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use cairo_vm::Felt252;

use crate::error::about_file;
use crate::{Error, Result, felt, files};

const MOST_ARGUMENT_BYTES: u64 = 4 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arguments {
    /// A Cairo 0 program's `program_input`, or a JSON list of an executable's arguments.
    File(PathBuf),
    /// What such a file would hold.
    Json(String),
    /// An executable's arguments as scarb takes them: `1,2`.
    Values(String),
}

impl Arguments {
    /// Values if `word` begins as a number does, and otherwise a file. A word that could be either
    /// is refused.
    pub fn of_word(word: &OsStr) -> Result<Self> {
        let first = word.to_str().and_then(|text| text.split([',', ' ']).next());
        if !word.is_empty() && first.and_then(felt::parse_integer).is_none() {
            return Ok(Self::File(word.into()));
        }
        let word = word.to_string_lossy();
        if Path::new(&*word).is_file() {
            let remedy = format!("write ./{word} for the file, or {word}, for the values");
            return Err(about_file(
                Path::new(&*word),
                format!("it is a file as well as values: {remedy}"),
            ));
        }
        Ok(Self::Values(word.into()))
    }

    pub(super) fn text(&self) -> Result<String> {
        match self {
            Self::File(path) => files::read_text(path, MOST_ARGUMENT_BYTES),
            Self::Json(text) => Ok(text.clone()),
            Self::Values(values) => Err(Error::invalid_input(format!(
                "a Cairo 0 program takes its program_input from a file, and there is none named {values:?}"
            ))),
        }
    }

    pub(super) fn felts(&self) -> Result<Vec<Felt252>> {
        let wrong = |cause| Error::invalid_input(format!("the arguments: {cause}"));
        match self {
            Self::File(path) => {
                felt::list_from_json(&self.text()?).map_err(|cause| about_file(path, cause))
            }
            Self::Json(text) => felt::list_from_json(text).map_err(wrong),
            Self::Values(values) => {
                felt::list_from_words(values.split_terminator(',')).map_err(wrong)
            }
        }
    }
}
