//! The statement of `docs/specification/transcript.md`, proved and verified by unmodified Stwo.

mod interaction;
mod prover;
mod simd_nonce;

use std::ops::Deref;

use anyhow::{Result, ensure};
use gyre_stwo_verifier::statement::Column;
use gyre_stwo_verifier::{component, stark, statement, with_channel};
use harness::io::{Instance, TableValues};
use serde::de::DeserializeOwned;
use serde_json::Value;
use stwo::core::channel::MerkleChannel;
use stwo::core::fields::qm31::QM31;

use crate::settings::Settings;
pub use gyre_stwo_verifier::layout::TableLayout;
pub use gyre_stwo_verifier::transcript;
pub use prover::prove;

/// A statement with the traces that prove it.
pub struct Statement<'a> {
    public_part: statement::Statement<'a>,
    /// Of each present table.
    values: Vec<&'a TableValues>,
}

impl<'a> Statement<'a> {
    pub fn new(instance: &'a Instance, settings: &Settings) -> Result<Self> {
        let Instance { air, tables, public, .. } = instance;
        let log_rows = tables.iter().map(|values| Some(values.as_ref()?.log_rows)).collect();
        Ok(Self {
            public_part: statement::Statement::new(air, log_rows, public.clone(), settings)?,
            values: tables.iter().flatten().collect(),
        })
    }

    fn tables_and_values(&self) -> impl Iterator<Item = (&TableLayout<'a>, &TableValues)> {
        self.tables.iter().zip(self.values.iter().copied())
    }
}

impl<'a> Deref for Statement<'a> {
    type Target = statement::Statement<'a>;

    fn deref(&self) -> &Self::Target {
        &self.public_part
    }
}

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

/// Stwo's verifier trusts the root of tree 0, so the caller supplies the true one.
pub fn verify(statement: &Statement, fixed_root: &Value, proof: &Proof) -> Result<()> {
    ensure!(proof.fixed_root()? == *fixed_root, "the root of tree 0 is wrong");
    with_channel!(statement.hash, verify_with_hash(statement, proof))
}

fn verify_with_hash<MC: MerkleChannel<H: DeserializeOwned>>(
    statement: &Statement,
    proof: &Proof,
) -> Result<()> {
    let typed = stark::Proof {
        lookup_nonce: proof.lookup_nonce,
        lookup_sums: proof.lookup_sums.clone(),
        stark: serde_json::from_str(&proof.stark_json)?,
    };
    stark::verify_stark::<MC>(statement, typed)
}
