//! Where a command's proofs go. None may take the place of an input, or of another proof.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gyre_cairo::{ProofFile, Result, about_file};

use super::arguments::{Prove, Run};

/// One for each program.
pub fn proof_paths(arguments: &Prove) -> Result<Vec<PathBuf>> {
    let Prove { programs, out, .. } = arguments;
    if programs.len() == 1 {
        return Ok(vec![out.clone()]);
    }
    let names = programs.iter().map(|program| program.file_name().unwrap_or_default());
    let paths: Vec<_> =
        names.map(|name| out.join(Path::new(name).with_extension("proof"))).collect();
    let mut seen = HashSet::new();
    let target = |path: &PathBuf| fs::canonicalize(path).unwrap_or_else(|_| path.clone());
    if let Some(path) = paths.iter().find(|path| !seen.insert(target(path))) {
        return Err(about_file(path, "two programs have one name, and would both be proved to it"));
    }
    fs::create_dir_all(out)
        .map_err(|error| about_file(out, format!("several programs need a folder: {error}")))?;
    Ok(paths)
}

/// Refuses a path that leads, by whatever name, to a file that the command reads.
pub fn reserve(paths: &[PathBuf], programs: &[PathBuf], run: &Run) -> Result<Vec<ProofFile>> {
    let inputs = programs.iter().chain(&run.arguments).chain(&run.params);
    let inputs: HashSet<_> = inputs.filter_map(|path| identity(path)).collect();
    let reserve_one = |path: &PathBuf| match identity(path) {
        Some(file) if inputs.contains(&file) => {
            Err(about_file(path, "it is an input, and the proof would replace it"))
        }
        _ => ProofFile::reserve(path),
    };
    paths.iter().map(reserve_one).collect()
}

/// `None` where there is nothing to lose, as with a terminal or a new file.
fn identity(path: &Path) -> Option<(u64, u64)> {
    let metadata = fs::metadata(path).ok()?;
    metadata.is_file().then(|| (metadata.dev(), metadata.ino()))
}
