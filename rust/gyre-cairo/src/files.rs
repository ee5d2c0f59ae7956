//! Reading users' files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;

use crate::Result;
use crate::error::about_file;

/// `None` if there are more than `most_bytes`.
pub fn read_at_most(source: impl Read, most_bytes: u64) -> std::io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(most_bytes + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= most_bytes).then_some(bytes))
}

pub fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let bytes = File::open(path).and_then(|file| {
        if file.metadata()?.len() > most_bytes { Ok(None) } else { read_at_most(file, most_bytes) }
    });
    let limit = || about_file(path, format!("the limit is {} MiB", most_bytes >> 20));
    bytes.map_err(|error| about_file(path, error))?.ok_or_else(limit)
}

/// UTF-8, or whatever a byte order mark says, as Windows tools write them.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let Some((encoding, n_skipped)) = Encoding::for_bom(&bytes) else {
        return String::from_utf8(bytes).ok();
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[n_skipped..]);
    text.map(Into::into)
}

pub fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    decode(read(path, most_bytes)?).ok_or_else(|| about_file(path, "it is not UTF-8 text"))
}
