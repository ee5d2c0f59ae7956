//! Runs Cairo 1 executables. Upstream's runner comes with the whole Cairo compiler, so it is behind
//! the feature `executables`.

use std::io::Write;
use std::path::Path;

use stwo_cairo_adapter::ProverInput;
use tempfile::NamedTempFile;

use crate::Result;
use crate::error::about_file;

/// Upstream's errors about arguments would not name their file.
pub fn check_arguments(path: &Path, text: &str) -> Result<()> {
    let expected = "an executable takes a JSON list of hexadecimal numbers, as [\"0x1f\"]";
    let words: Vec<String> = serde_json::from_str(text)
        .map_err(|error| about_file(path, format!("{expected}: {error}")))?;
    let is_number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    match words.iter().position(|word| !word.strip_prefix("0x").is_some_and(is_number)) {
        Some(i) => Err(about_file(path, format!("{expected}, and item {i} is not one"))),
        None => Ok(()),
    }
}

/// The inner result is the run's own.
pub fn run(executable: &str, arguments: Option<&str>) -> Result<anyhow::Result<ProverInput>> {
    let (executable, arguments) = (plain_copy(executable)?, arguments.map(plain_copy).transpose()?);
    Ok(run_files(executable.path(), arguments.as_ref().map(NamedTempFile::path)))
}

#[cfg(feature = "executables")]
fn run_files(executable: &Path, arguments: Option<&Path>) -> anyhow::Result<ProverInput> {
    use cairo_vm::types::layout_name::LayoutName;
    use stwo_cairo_dev_utils::vm_utils::{ProgramType, run_and_adapt};

    let (kind, layout) = (ProgramType::Executable, LayoutName::all_cairo_stwo);
    run_and_adapt(&executable.into(), kind, layout, arguments.map(Path::to_path_buf).as_ref())
}

#[cfg(not(feature = "executables"))]
fn run_files(_: &Path, _: Option<&Path>) -> anyhow::Result<ProverInput> {
    anyhow::bail!("it is an executable, and this build lacks gyre-cairo's feature `executables`")
}

/// Upstream's runner takes only paths, of files in plain UTF-8.
fn plain_copy(text: &str) -> Result<NamedTempFile> {
    let write = || {
        let mut file = NamedTempFile::new()?;
        file.write_all(text.as_bytes()).map(|()| file)
    };
    write().map_err(|error| about_file(&std::env::temp_dir(), error))
}
