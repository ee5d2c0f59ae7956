//! Writes an output whole, or not at all.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::about_file;
use crate::{CairoChannel, CairoProof, ProofFormat, Result, encode_proof};

/// A place for a proof. Whatever is there stays until the whole proof is on the disk.
pub struct ProofFile {
    path: PathBuf,
}

impl ProofFile {
    /// Fails now if it could not be written later.
    pub fn reserve(path: &Path) -> Result<Self> {
        // The proof goes where a link points.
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

    pub fn write<MC: CairoChannel>(
        &self,
        proof: &CairoProof<MC::H>,
        format: ProofFormat,
    ) -> Result<()> {
        self.draft(&encode_proof::<MC>(proof, format)?)?.commit()
    }

    /// For a proof that is encoded already, or a file that goes with one.
    pub fn draft<'a>(&'a self, bytes: &'a [u8]) -> Result<Draft<'a>> {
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
pub struct Draft<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    file: Option<NamedTempFile>,
}

impl Draft<'_> {
    pub fn commit(self) -> Result<()> {
        let outcome = match self.file {
            Some(file) => file.persist(self.path).map(drop).map_err(Into::into),
            None => fs::write(self.path, self.bytes),
        };
        outcome.map_err(|error| about_file(self.path, error))
    }
}
