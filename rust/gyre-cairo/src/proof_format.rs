//! Encodes and decodes proofs in upstream's formats.

use std::io::{self, Read};
use std::path::Path;

use bincode::Options;
use bzip2::Compression;
use bzip2::bufread::{BzDecoder, BzEncoder};
use cairo_air::CairoProofForRustVerifier as PlainProof;
use gyre_stwo::SupportedChannel;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use stwo::core::channel::MerkleChannel;
use stwo::core::pcs::quotients::CommitmentSchemeProofAux;
use stwo::core::vcs_lifted::MerkleHasherLifted;
use stwo::core::vcs_lifted::blake2_merkle::{
    Blake2sM31MerkleHasher, Blake2sMerkleChannelGeneric, Blake2sMerkleHasher,
};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo_cairo_serialize::CairoSerialize;

use crate::error::{about_file, catching, rejection};
use crate::{CairoProof, ChannelHash, Error, ProofFormat, Result, files, recursion, strict_json};

/// The limit on a file, and on what it unpacks to. A proof of 70 queries takes 15 MiB as JSON.
pub const MOST_PROOF_BYTES: u64 = 256 << 20;

/// `Blake2sMerkleChannel`, `Blake2sM31MerkleChannel` or `Poseidon252MerkleChannel`.
pub trait CairoChannel:
    SupportedChannel
    + MerkleChannel<H: MerkleHasherLifted<Hash: CairoSerialize> + Serialize + DeserializeOwned>
    + 'static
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

/// The contents of the proof's file.
pub fn encode_proof<MC: CairoChannel>(
    proof: &CairoProof<MC::H>,
    format: ProofFormat,
) -> Result<Vec<u8>> {
    let plain = || PlainProof::from(proof.clone());
    let encode = || match format {
        ProofFormat::Json => Ok(serde_json::to_vec_pretty(&plain())?),
        ProofFormat::CairoSerde => {
            let mut felts = Vec::new();
            CairoSerialize::serialize(proof, &mut felts);
            Ok(serde_json::to_vec_pretty(&Vec::from_iter(
                felts.iter().map(|felt| format!("0x{felt:x}")),
            ))?)
        }
        ProofFormat::Binary => pack(&plain()),
        ProofFormat::ExtendedBinary => pack(proof),
    };
    let unfit =
        |cause: &str| Error::invalid_input(format!("the format cannot hold the proof: {cause}"));
    catching(encode, unfit)?.map_err(|error| unfit(&error.to_string()))
}

fn pack(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let (bytes, mut packed) = (bincode::serialize(value).map_err(io::Error::other)?, Vec::new());
    BzEncoder::new(&bytes[..], Compression::best()).read_to_end(&mut packed)?;
    Ok(packed)
}

/// A proof, with the auxiliary openings of an extended one.
pub type Decoded<H> = (PlainProof<H>, Option<CommitmentSchemeProofAux<H>>);

/// A proof's file, whose hash is yet to be found.
pub enum Encoded {
    Json(String),
    Binary(Vec<u8>),
}

impl Encoded {
    /// `path` is where the bytes are from.
    pub fn new(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        if bytes.starts_with(b"BZh") {
            return unpack(&bytes).map(Self::Binary);
        }
        if recursion::is_recursive(&bytes) {
            return Err(about_file(
                path,
                "a recursive proof does not hold its output: give that too (--program-output)",
            ));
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

    pub fn decode<MC: CairoChannel>(&self) -> Result<Decoded<MC::H>> {
        let decode = || match self {
            Self::Json(text) => Ok((strict_json::parse(text)?, None)),
            Self::Binary(bytes) => {
                from_bincode(bytes).map(|plain| (plain, None)).or_else(|error| {
                    let extended: CairoProof<MC::H> = from_bincode(bytes).map_err(|_| error)?;
                    let aux = extended.extended_stark_proof.aux.clone();
                    Ok((extended.into(), Some(aux)))
                })
            }
        };
        catching(decode, |cause| self.unreadable(cause))?
            .map_err(|cause: String| self.unreadable(&cause))
    }

    fn unreadable(&self, cause: &str) -> Error {
        #[derive(serde::Deserialize)]
        struct Outline {
            #[serde(rename = "claim")]
            _claim: IgnoredAny,
        }
        let is_whole = match self {
            Self::Json(text) => serde_json::from_str::<Outline>(text).is_ok(),
            // It has passed bzip2's checksums.
            Self::Binary(_) => true,
        };
        let finding = if is_whole {
            strict_json::of_another_revision("proof")
        } else {
            "it cannot be read".into()
        };
        rejection(format!("{finding}: {cause}"))
    }
}

/// The two kinds of Blake2s differ only in the proof's type, so a copy through bincode converts it.
/// That is far faster than parsing its JSON again.
pub fn as_blake2s_m31(proof: &Decoded<Blake2sMerkleHasher>) -> Decoded<Blake2sM31MerkleHasher> {
    let copy = bincode::serialize(proof).and_then(|bytes| bincode::deserialize(&bytes));
    copy.expect("both have one encoding")
}

fn unpack(mut packed: &[u8]) -> Result<Vec<u8>> {
    let bytes = files::read_at_most(BzDecoder::new(&mut packed), MOST_PROOF_BYTES)
        .map_err(|error| rejection(format!("it cannot be unpacked: {error}")))?
        .ok_or_else(|| rejection(format!("it unpacks to over {} MiB", MOST_PROOF_BYTES >> 20)))?;
    if packed.is_empty() { Ok(bytes) } else { Err(rejection("there are bytes after its end")) }
}

/// Unlike upstream's, it refuses trailing bytes, and a map's entry that a later one would replace.
fn from_bincode<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let options = bincode::options().with_fixint_encoding().with_limit(bytes.len() as u64);
    let value = options.deserialize(bytes).map_err(|error| error.to_string())?;
    let is_all_kept = bincode::serialized_size(&value).is_ok_and(|size| size == bytes.len() as u64);
    if is_all_kept { Ok(value) } else { Err("a part of it is repeated or padded".into()) }
}
