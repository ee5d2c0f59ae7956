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
        file.draft().map_err(|error| about_file(path, error.kind()))?;
        Ok(file)
    }

    /// `None` for a device or a pipe, which must not be replaced.
    fn draft(&self) -> std::io::Result<Option<NamedTempFile>> {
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
        self.write_bytes(&encode_proof::<MC>(proof, format)?)
    }

    /// For a proof that is encoded already, or any other output.
    pub fn write_bytes(&self, bytes: &[u8]) -> Result<()> {
        let write = || -> std::io::Result<()> {
            let Some(mut draft) = self.draft()? else { return fs::write(&self.path, bytes) };
            draft.write_all(bytes)?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&self.path).map(drop)?)
        };
        write().map_err(|error| about_file(&self.path, error))
    }
}
