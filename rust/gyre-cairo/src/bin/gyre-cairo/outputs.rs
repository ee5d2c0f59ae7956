//! Where a command's outputs go.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use gyre_cairo::Result;
use gyre_program::error::about_file;
use gyre_program::outputs::{Claims, OutputFile};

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
) -> Result<Vec<Vec<OutputFile>>> {
    let inputs = jobs.clone().filter_map(|(job, _)| job).flat_map(|job| &job.inputs).chain(tasks);
    let mut claims = Claims::new(inputs);
    let of_job = |(job, proof): (Option<&'a Job>, Option<&'a PathBuf>)| {
        let sides = job.into_iter().flat_map(|job| &job.sides).map(|(_, path)| path);
        proof.into_iter().chain(sides).map(|path| claims.reserve(path)).collect()
    };
    jobs.map(of_job).collect()
}
