//! Reading users' files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use encoding_rs::Encoding;

use crate::Result;
use crate::error::{about_file, out_of_host_memory};

pub const MOST_PEEKED_BYTES: u64 = 64 << 20;

/// `None` if there are more than `most_bytes`.
pub fn read_at_most(source: impl Read, most_bytes: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    source.take(most_bytes + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= most_bytes).then_some(bytes))
}

pub fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let bytes = read_unchanged(path, |file| {
        if file.metadata()?.len() > most_bytes { Ok(None) } else { read_at_most(file, most_bytes) }
    })?;
    bytes.ok_or_else(|| about_file(path, format!("the limit is {} MiB", most_bytes >> 20)))
}

/// Fails if the file is written to during `read`, which may then have seen parts of two versions.
fn read_unchanged<T>(path: &Path, read: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
    let read_and_compare = || {
        let file = File::open(path)?;
        let before = version_of(&file)?;
        let contents = read(&file)?;
        if version_of(&file)? != before {
            return Err(io::Error::other("it changed while it was being read"));
        }
        Ok(contents)
    };
    read_and_compare().map_err(|error| match error.kind() {
        io::ErrorKind::OutOfMemory => {
            out_of_host_memory(format!("{} does not fit", path.display()))
        }
        _ => about_file(path, error),
    })
}

/// `None` for a pipe or a device, which is written to as it is read.
fn version_of(file: &File) -> io::Result<Option<(u64, SystemTime)>> {
    let metadata = file.metadata()?;
    Ok(metadata.is_file().then_some((metadata.len(), metadata.modified()?)))
}

/// UTF-8, or whatever a byte order mark says, as Windows tools write them.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let Some((encoding, n_skipped)) = Encoding::for_bom(&bytes) else {
        // UTF-16 without a mark may pass for UTF-8, but its first character has a zero byte.
        let is_wide = bytes.iter().take(2).any(|&byte| byte == 0);
        return String::from_utf8(bytes).ok().filter(|_| !is_wide);
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[n_skipped..]);
    text.map(Into::into)
}

/// `path` is where the bytes are from.
pub fn text_of(path: &Path, bytes: Vec<u8>) -> Result<String> {
    let cause = "it is not UTF-8 text, nor UTF-16 with a byte-order mark";
    decode(bytes).ok_or_else(|| about_file(path, cause))
}

pub fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    text_of(path, read(path, most_bytes)?)
}

/// The text of a file that can be read twice, and quickly. Whoever reads it next reports any error.
pub fn peek(path: &Path) -> Option<String> {
    path.is_file().then(|| read_text(path, MOST_PEEKED_BYTES).ok())?
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::FileExt;

    use super::*;
    use crate::ErrorKind;

    /// Reads the file "old old", and calls `change` half way through.
    fn read_during(change: impl FnOnce(&Path, &File)) -> Result<String> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("program.json");
        fs::write(&path, "old old").unwrap();
        let writer = File::options().write(true).open(&path).unwrap();
        writer.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        read_unchanged(&path, |file| {
            let first_half = io::read_to_string(file.take(4))?;
            change(&path, &writer);
            Ok(first_half + &io::read_to_string(file)?)
        })
    }

    #[test]
    fn a_file_that_is_rewritten_or_cut_short_is_bad_input() {
        let rewritten = read_during(|_, file| file.write_all_at(b"new new", 0).unwrap());
        let cut_short = read_during(|_, file| file.set_len(5).unwrap());
        for error in [rewritten.unwrap_err(), cut_short.unwrap_err()] {
            assert_eq!(error.kind, ErrorKind::InvalidInput);
            assert!(error.message.ends_with("program.json: it changed while it was being read"));
        }
    }

    #[test]
    fn a_file_that_is_replaced_by_name_is_read_whole() {
        let text = read_during(|path, _| {
            fs::write(path.with_extension("new"), "new new").unwrap();
            fs::rename(path.with_extension("new"), path).unwrap();
        });
        assert_eq!(text.unwrap(), "old old");
    }
}
