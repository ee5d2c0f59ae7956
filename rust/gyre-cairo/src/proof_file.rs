//! Writes a proof whole, or not at all.

use std::path::Path;
use std::slice;

use gyre_program::outputs::{self, OutputFile};

use crate::{CairoChannel, CairoProof, ProofFormat, Result, encode_proof};

/// A place for a proof. Whatever is there stays until the whole proof is on the disk.
pub struct ProofFile(OutputFile);

impl ProofFile {
    /// Fails now if it could not be written later.
    pub fn reserve(path: &Path) -> Result<Self> {
        OutputFile::reserve(path).map(Self)
    }

    pub fn write<MC: CairoChannel>(
        &self,
        proof: &CairoProof<MC::H>,
        format: ProofFormat,
    ) -> Result<()> {
        outputs::write(slice::from_ref(&self.0), &[encode_proof::<MC>(proof, format)?])
    }
}
