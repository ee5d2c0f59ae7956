//! Writes outputs whole, or not at all. None may take the place of an input, or of another output.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io::Write;
use std::iter;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Result;
use crate::error::about_file;

type Place = (u64, u64, PathBuf);

/// The files of one command.
pub struct Claims {
    inputs: HashSet<Place>,
    outputs: HashSet<Place>,
}

impl Claims {
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let inputs = inputs.into_iter().filter_map(|path| place_of(path)).collect();
        Self { inputs, outputs: HashSet::new() }
    }

    pub fn reserve(&mut self, path: &Path) -> Result<OutputFile> {
        match place_of(path) {
            Some(place) if self.inputs.contains(&place) => {
                Err(about_file(path, "it is an input, and an output would replace it"))
            }
            Some(place) if !self.outputs.insert(place.clone()) => {
                Err(about_file(path, "two outputs would both be written to it"))
            }
            _ => OutputFile::reserve(path),
        }
    }
}

/// None is replaced until all are on the disk. The proof comes last, so that whoever finds it has the
/// other outputs too.
pub fn write(files: &[OutputFile], contents: &[Vec<u8>]) -> Result<()> {
    let drafts = iter::zip(files, contents).map(|(file, bytes)| file.draft(bytes));
    drafts.collect::<Result<Vec<_>>>()?.into_iter().rev().try_for_each(Draft::commit)
}

/// What all names of a file share: its identity, or for a new file its folder's with its name. It is
/// `None` where there is nothing to lose, as with a terminal.
fn place_of(path: &Path) -> Option<Place> {
    if let Ok(file) = fs::metadata(path) {
        return file.is_file().then(|| (file.dev(), file.ino(), PathBuf::new()));
    }
    let folder = fs::metadata(Path::new(".").join(path.parent()?)).ok()?;
    Some((folder.dev(), folder.ino(), path.file_name()?.into()))
}

/// Whatever is there stays until the whole of the new contents is on the disk.
pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Fails now if it could not be written later.
    pub fn reserve(path: &Path) -> Result<Self> {
        // The output goes where a link points.
        let file = Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.into()) };
        if file.path.is_dir() {
            return Err(about_file(path, "it is a folder"));
        }
        file.temporary().map_err(|error| about_file(path, error.kind()))?;
        Ok(file)
    }

    /// `None` for a device or a pipe, which must not be replaced.
    fn temporary(&self) -> std::io::Result<Option<NamedTempFile>> {
        if self.path.exists() && !self.path.is_file() {
            return Ok(None);
        }
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let mut builder = tempfile::Builder::new();
        builder.prefix(".gyre-").suffix(".tmp").permissions(Permissions::from_mode(0o666));
        builder.tempfile_in(folder.unwrap_or(Path::new("."))).map(Some)
    }

    fn draft<'a>(&'a self, bytes: &'a [u8]) -> Result<Draft<'a>> {
        let write = || -> std::io::Result<_> {
            let Some(mut file) = self.temporary()? else { return Ok(None) };
            file.write_all(bytes)?;
            file.as_file().sync_all().map(|()| Some(file))
        };
        let file = write().map_err(|error| about_file(&self.path, error))?;
        Ok(Draft { path: &self.path, bytes, file })
    }
}

/// Contents that are on the disk, but have not yet replaced the file.
struct Draft<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    file: Option<NamedTempFile>,
}

impl Draft<'_> {
    fn commit(self) -> Result<()> {
        let outcome = match self.file {
            Some(file) => file.persist(self.path).map(drop).map_err(Into::into),
            None => fs::write(self.path, self.bytes),
        };
        outcome.map_err(|error| about_file(self.path, error))
    }
}
