//! Writes and reads proofs in upstream's formats.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use bincode::Options;
use bzip2::bufread::BzDecoder;
use cairo_air::CairoProofForRustVerifier as PlainProof;
use cairo_air::utils::serialize_proof_to_file;
use gyre_stwo::SupportedChannel;
use serde::Serialize;
use serde::de::DeserializeOwned;
use stwo::core::channel::MerkleChannel;
use stwo::core::vcs_lifted::MerkleHasherLifted;
use stwo::core::vcs_lifted::blake2_merkle::{
    Blake2sM31MerkleHasher, Blake2sMerkleChannelGeneric, Blake2sMerkleHasher,
};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo_cairo_serialize::CairoSerialize;
use tempfile::NamedTempFile;

use crate::error::{about_file, catching, rejection};
use crate::{CairoProof, ChannelHash, ProofFormat, Result, files};

/// The limit on a file, and on what it unpacks to. A proof of 70 queries takes 15 MiB as JSON.
const MOST_PROOF_BYTES: u64 = 256 << 20;

/// `Blake2sMerkleChannel`, `Blake2sM31MerkleChannel` or `Poseidon252MerkleChannel`.
pub trait CairoChannel:
    SupportedChannel
    + MerkleChannel<H: MerkleHasherLifted<Hash: CairoSerialize> + Serialize + DeserializeOwned>
{
    const CHANNEL_HASH: ChannelHash;
}

impl<const IS_M31: bool> CairoChannel for Blake2sMerkleChannelGeneric<IS_M31> {
    const CHANNEL_HASH: ChannelHash =
        if IS_M31 { ChannelHash::Blake2sM31 } else { ChannelHash::Blake2s };
}

impl CairoChannel for Poseidon252MerkleChannel {
    const CHANNEL_HASH: ChannelHash = ChannelHash::Poseidon252;
}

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
        let write = || -> std::io::Result<()> {
            let Some(draft) = self.draft()? else {
                return serialize_proof_to_file(proof, &self.path, format);
            };
            serialize_proof_to_file(proof, draft.path(), format)?;
            draft.as_file().sync_all()?;
            Ok(draft.persist(&self.path).map(drop)?)
        };
        let unfit =
            |cause: &str| about_file(&self.path, format!("the format cannot hold it: {cause}"));
        catching(write, unfit)?.map_err(|error| about_file(&self.path, error))
    }
}

/// A proof's file, whose hash is yet to be found.
pub enum Encoded {
    Json(String),
    Binary(Vec<u8>),
}

impl Encoded {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path, MOST_PROOF_BYTES)?;
        if bytes.starts_with(b"BZh") {
            return unpack(&bytes).map(Self::Binary);
        }
        let text = files::decode(bytes).unwrap_or_default();
        match text.trim_start().chars().next() {
            Some('{') => Ok(Self::Json(text)),
            Some('[') => Err(about_file(
                path,
                "a felt array is for the verifier that is written in Cairo, and lacks fields \
                 that this one needs: prove with another --format",
            )),
            _ => Err(rejection("it is in none of stwo-cairo's formats")),
        }
    }

    pub fn decode<MC: CairoChannel>(&self) -> Result<PlainProof<MC::H>> {
        let unreadable = |cause: &str| rejection(format!("it cannot be read: {cause}"));
        let decode = || match self {
            Self::Json(text) => serde_json::from_str(text).map_err(|error| error.to_string()),
            Self::Binary(bytes) => from_bincode(bytes).or_else(|error| {
                from_bincode::<CairoProof<MC::H>>(bytes).map(Into::into).map_err(|_| error)
            }),
        };
        catching(decode, unreadable)?.map_err(|cause| unreadable(&cause))
    }
}

/// The two kinds of Blake2s differ only in the proof's type, so a copy through bincode converts it.
/// That is far faster than parsing its JSON again.
pub fn as_blake2s_m31(
    proof: &PlainProof<Blake2sMerkleHasher>,
) -> PlainProof<Blake2sM31MerkleHasher> {
    let copy = bincode::serialize(proof).and_then(|bytes| bincode::deserialize(&bytes));
    copy.expect("both have one encoding")
}

fn unpack(mut packed: &[u8]) -> Result<Vec<u8>> {
    let bytes = files::read_at_most(BzDecoder::new(&mut packed), MOST_PROOF_BYTES)
        .map_err(|error| rejection(format!("it cannot be unpacked: {error}")))?
        .ok_or_else(|| rejection(format!("it unpacks to over {} MiB", MOST_PROOF_BYTES >> 20)))?;
    if packed.is_empty() { Ok(bytes) } else { Err(rejection("there are bytes after its end")) }
}

/// Unlike upstream's, it refuses trailing bytes.
fn from_bincode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let options = bincode::options().with_fixint_encoding().with_limit(bytes.len() as u64);
    options.deserialize(bytes).map_err(|error| error.to_string())
}
