//! Stores an oracle's vectors, and checks the stored ones.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::io::Folder;

/// Replaces each vector's folder in `root`.
pub fn write(root: &Path, vectors: &[(&str, Folder)]) -> Result<()> {
    for (name, folder) in vectors {
        let path = root.join(name);
        if path.exists() {
            fs::remove_dir_all(&path)?;
        }
        folder.write(&path)?;
    }
    Ok(())
}

/// Checks that `root` holds what `write` would put there, and no other instance.
pub fn check(root: &Path, vectors: &[(&str, Folder)]) -> Result<()> {
    for path in instance_folders(root)? {
        let is_known = vectors.iter().any(|(name, _)| path.ends_with(name));
        ensure!(is_known, "{} is not one of the oracle's vectors", path.display());
    }
    for (name, folder) in vectors {
        let path = root.join(name);
        if let Some(file) = folder.first_difference(&Folder::read(&path)?) {
            bail!("{} is not what --write-vectors makes", path.join(file).display());
        }
    }
    Ok(())
}

/// The folders of `root` that have an `air.json`, sorted.
pub fn instance_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(root).with_context(|| root.display().to_string())?;
    let mut folders = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    folders.retain(|folder| folder.join("air.json").is_file());
    folders.sort();
    Ok(folders)
}
