//! Writes the files that the `gyre` program reads: see docs/reference/traces.md.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::{Error, Result};

/// Writes `<table>.npy`. `cell(row, column)` is a canonical value, with rows in execution order.
pub fn write_trace(
    folder: &Path,
    table: &str,
    n_rows: usize,
    n_columns: usize,
    mut cell: impl FnMut(usize, usize) -> u32,
) -> Result<()> {
    require_name(table)?;
    write_whole(&folder.join(format!("{table}.npy")), |file| {
        let fields = format!(
            "{{'descr': '<u4', 'fortran_order': True, 'shape': ({n_rows}, {n_columns}), }}"
        );
        // NumPy wants the data at a multiple of 64 bytes, and it is at 128.
        file.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
        writeln!(file, "{fields:117}")?;
        for column in 0..n_columns {
            for row in 0..n_rows {
                file.write_all(&cell(row, column).to_le_bytes())?;
            }
        }
        Ok(())
    })
}

/// Writes `public.json`.
pub fn write_public_values(
    folder: &Path,
    values: impl IntoIterator<Item = (impl AsRef<str>, u32)>,
) -> Result<()> {
    let mut members = Vec::new();
    for (name, value) in values {
        require_name(name.as_ref())?;
        members.push(format!("\"{}\": {value}", name.as_ref()));
    }
    write_file(&folder.join("public.json"), format!("{{{}}}\n", members.join(", ")))
}

/// Like the others, it makes the folder if need be, and after a failure the file is as it was.
pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_whole(path, |file| file.write_all(bytes.as_ref()))
}

/// An AIR allows no others, and these need no escaping in a path or in JSON.
fn require_name(name: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.is_empty() || !name.chars().all(is_plain) {
        return Err(Error::invalid_input(format!(
            "{name:?} is not a name: use letters, digits, '_' and '-'"
        )));
    }
    Ok(())
}

fn write_whole(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let partial = path.with_added_extension(format!("{}.partial", std::process::id()));
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = BufWriter::new(File::create(&partial)?);
        fill(&mut file)?;
        file.flush()?;
        fs::rename(&partial, path)
    };
    write().map_err(|error| {
        fs::remove_file(&partial).ok();
        Error::invalid_input(format!("cannot write {}: {error}", path.display()))
    })
}
