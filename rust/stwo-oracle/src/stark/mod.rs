//! The statement of `docs/transcript.md`, proved and verified by unmodified Stwo.

mod component;
mod interaction;
mod layout;
mod prover;
mod simd_nonce;
mod statement;
pub mod transcript;
mod verifier;

use anyhow::Result;
use serde_json::Value;
use stwo::core::fields::qm31::QM31;

pub use layout::TableLayout;
pub use prover::prove;
pub use statement::Statement;
pub use verifier::verify;

#[derive(Clone)]
pub struct Proof {
    pub lookup_nonce: u64,
    pub lookup_sums: Vec<QM31>,
    /// Serde JSON of Stwo's `StarkProof`: one type for all hashes.
    pub stark_json: String,
}

impl Proof {
    pub fn stark(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.stark_json)?)
    }

    pub fn fixed_root(&self) -> Result<Value> {
        Ok(self.stark()?["commitments"][0].take())
    }
}

/// A column's values in execution order.
type Column = Vec<stwo::core::fields::m31::M31>;
