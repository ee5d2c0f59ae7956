//! Stwo's three Merkle channels, as Gyre names and encodes them.

use stwo::core::channel::MerkleChannel;
use stwo::core::fields::m31::P;
use stwo::core::vcs::blake2_hash::Blake2sHash;
pub use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannelGeneric;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
pub use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;

use crate::settings::Hash;

pub type Digest<MC> = <<MC as MerkleChannel>::H as MerkleHasherLifted>::Hash;

/// `with_channel!(hash, f(a, b))` calls `f::<MC>(a, b)`, with the Merkle channel of a [`Hash`].
#[doc(hidden)]
#[macro_export]
macro_rules! with_channel {
    ($hash:expr, $($path:ident)::+ ($($arguments:tt)*)) => {{
        use $crate::hashes::{Blake2sMerkleChannelGeneric as Blake2s, Poseidon252MerkleChannel};
        use $crate::settings::Hash;
        match $hash {
            Hash::Blake2s => $($path)::+::<Blake2s<false>>($($arguments)*),
            Hash::Blake2sM31 => $($path)::+::<Blake2s<true>>($($arguments)*),
            Hash::Poseidon252 => $($path)::+::<Poseidon252MerkleChannel>($($arguments)*),
        }
    }};
}

/// `Blake2sMerkleChannel`, `Blake2sM31MerkleChannel` or `Poseidon252MerkleChannel`.
pub trait SupportedChannel: MerkleChannel {
    #[doc(hidden)]
    const HASH: Hash;

    /// As in Gyre's files.
    #[doc(hidden)]
    fn digest_bytes(digest: &Digest<Self>) -> [u8; 32];

    /// `None` if the bytes are not reduced.
    #[doc(hidden)]
    fn digest_of(bytes: [u8; 32]) -> Option<Digest<Self>>;

    #[doc(hidden)]
    fn state(channel: &Self::C) -> Digest<Self>;

    /// Leaves the channel as the mix that gave `digest` would.
    #[doc(hidden)]
    fn resume(channel: &mut Self::C, digest: Digest<Self>);
}

impl<const IS_M31: bool> SupportedChannel for Blake2sMerkleChannelGeneric<IS_M31> {
    const HASH: Hash = if IS_M31 { Hash::Blake2sM31 } else { Hash::Blake2s };

    fn digest_bytes(digest: &Blake2sHash) -> [u8; 32] {
        digest.0
    }

    fn digest_of(bytes: [u8; 32]) -> Option<Blake2sHash> {
        let mut words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        (!IS_M31 || words.all(|word| word < P)).then_some(Blake2sHash(bytes))
    }

    fn state(channel: &Self::C) -> Blake2sHash {
        channel.digest()
    }

    fn resume(channel: &mut Self::C, digest: Blake2sHash) {
        channel.update_digest(digest);
    }
}

impl SupportedChannel for Poseidon252MerkleChannel {
    const HASH: Hash = Hash::Poseidon252;

    fn digest_bytes(digest: &Digest<Self>) -> [u8; 32] {
        let mut bytes = digest.to_bytes_be();
        bytes.reverse();
        bytes
    }

    fn digest_of(mut bytes: [u8; 32]) -> Option<Digest<Self>> {
        bytes.reverse();
        Digest::<Self>::from_bytes_be(&bytes).ok()
    }

    fn state(channel: &Self::C) -> Digest<Self> {
        channel.digest()
    }

    fn resume(channel: &mut Self::C, digest: Digest<Self>) {
        channel.update_digest(digest);
    }
}
