//! Where a command's outputs go. None may take the place of an input, or of another output.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use gyre_cairo::{Draft, ProofFile, Result, about_file};

use super::arguments::Prove;
use super::job::Job;

/// One for each task.
pub fn proof_paths(Prove { tasks, out, .. }: &Prove) -> Result<Vec<PathBuf>> {
    if tasks.len() == 1 {
        return Ok(vec![out.clone()]);
    }
    let names = tasks.iter().map(|task| task.file_name().unwrap_or_default());
    let paths: Vec<_> =
        names.map(|name| out.join(Path::new(name).with_extension("proof"))).collect();
    let mut seen = HashSet::new();
    if let Some(path) = paths.iter().find(|path| !seen.insert(*path)) {
        return Err(about_file(path, "two tasks have one name, and would both be proved to it"));
    }
    fs::create_dir_all(out)
        .map_err(|error| about_file(out, format!("several tasks need a folder: {error}")))?;
    Ok(paths)
}

/// For each job the file of its proof, if it has one, and then those of its sides. A job that could not
/// be read is `None`, and `tasks` has its file.
pub fn reserve<'a>(
    jobs: impl Iterator<Item = (Option<&'a Job>, Option<&'a PathBuf>)> + Clone,
    tasks: &'a [PathBuf],
) -> Result<Vec<Vec<ProofFile>>> {
    let inputs = jobs.clone().filter_map(|(job, _)| job).flat_map(|job| &job.inputs).chain(tasks);
    let inputs: HashSet<_> = inputs.filter_map(|path| place_of(path)).collect();
    let mut outputs = HashSet::new();
    let mut reserve_one = |path: &PathBuf| match place_of(path) {
        Some(place) if inputs.contains(&place) => {
            Err(about_file(path, "it is an input, and an output would replace it"))
        }
        Some(place) if !outputs.insert(place.clone()) => {
            Err(about_file(path, "two outputs would both be written to it"))
        }
        _ => ProofFile::reserve(path),
    };
    let of_job = |(job, proof): (Option<&'a Job>, Option<&'a PathBuf>)| {
        let sides = job.into_iter().flat_map(|job| &job.sides).map(|(_, path)| path);
        proof.into_iter().chain(sides).map(&mut reserve_one).collect()
    };
    jobs.map(of_job).collect()
}

/// None is replaced until all are on the disk. The proof comes last, so that whoever finds it has the
/// other outputs too.
pub fn write(files: &[ProofFile], contents: &[Vec<u8>]) -> Result<()> {
    let drafts = iter::zip(files, contents).map(|(file, bytes)| file.draft(bytes));
    drafts.collect::<Result<Vec<_>>>()?.into_iter().rev().try_for_each(Draft::commit)
}

/// What all names of a file share: its identity, or for a new file its folder's with its name. It is
/// `None` where there is nothing to lose, as with a terminal.
fn place_of(path: &Path) -> Option<(u64, u64, PathBuf)> {
    if let Ok(file) = fs::metadata(path) {
        return file.is_file().then(|| (file.dev(), file.ino(), PathBuf::new()));
    }
    let folder = fs::metadata(Path::new(".").join(path.parent()?)).ok()?;
    Some((folder.dev(), folder.ino(), path.file_name()?.into()))
}
