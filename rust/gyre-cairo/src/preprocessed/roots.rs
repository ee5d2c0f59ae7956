//! The well-known roots of the preprocessed columns.

use circuit_cairo_verifier::verify::get_preprocessed_root;
use circuits::blake::HashValue;
use stwo::core::pcs::PcsConfig;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant::{
    self as Variant, Canonical, CanonicalSmall, CanonicalWithoutPedersen,
};

use crate::ChannelHash::{self, Blake2s, Blake2sM31, Poseidon252};

/// Committing takes a CPU minutes and gigabytes, so a verifier knows the roots at the usual blowup,
/// and those that Starknet's recursion takes. They are written as in a proof's verdict.
pub fn known_root(variant: Variant, hash: ChannelHash, config: &PcsConfig) -> Option<String> {
    /// Of the small preprocessed trace.
    const LOG_ROWS: u32 = 20;
    match (config.fri_config.log_blowup_factor, config.lifting_log_size, variant, hash) {
        (1, None, ..) => Some(usual_root(variant, hash).into()),
        (log_blowup @ 1..=3, Some(log_size), CanonicalSmall, Blake2sM31)
            if log_size == LOG_ROWS + log_blowup =>
        {
            let HashValue(low, high) = get_preprocessed_root(log_size);
            Some(root_of_words(
                [low, high].iter().flat_map(|half| half.to_m31_array()).map(|word| word.0),
            ))
        }
        _ => None,
    }
}

/// Of Blake2s.
pub fn root_of_words(words: impl IntoIterator<Item = u32>) -> String {
    words.into_iter().map(|word| format!("{:08x}", word.swap_bytes())).collect()
}

fn usual_root(variant: Variant, hash: ChannelHash) -> &'static str {
    match (variant, hash) {
        (Canonical, Blake2s) => "a98e22423bf5d235981f0b36d939ae56ef3be2751c58b032b2831e6e24ba0364",
        (Canonical, Blake2sM31) => {
            "5b49002997ffac06c63a9616f701687e8cc3eb55726b0c08a494312826d54c0a"
        }
        (Canonical, Poseidon252) => {
            "025aab6ae27eae7ef888136d767ab10a5533d93d08957a1b5e5a48fd36061e84"
        }
        (CanonicalWithoutPedersen, Blake2s) => {
            "4f36cc05752d9c55aa77938952c96e1b437b62edac6ff063ffea661c5a3f14a6"
        }
        (CanonicalWithoutPedersen, Blake2sM31) => {
            "f39f017ea305963c5c8a0e5eddf8c061cd14a4723065d732831c352c871fec58"
        }
        (CanonicalWithoutPedersen, Poseidon252) => {
            "001fdacd6e29834987926672fcac7fda0577adce49999ad96fb0195e745e9ce0"
        }
        (CanonicalSmall, Blake2s) => {
            "068d1166c9f9f0ec247641ca391ee8396170e69343dfcacc632f9638670d2bec"
        }
        (CanonicalSmall, Blake2sM31) => {
            "bfaf9a4ec4375775fdf1164133e5b40e5c7bd02d0316416ac4013d61dedbf358"
        }
        (CanonicalSmall, Poseidon252) => {
            "05d30b4449ab831e534acb873ea09821c1f47668a44a577cc8c6949d7f3798c2"
        }
    }
}
