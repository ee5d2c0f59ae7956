//! Verifies a proof of a statement with Stwo.

use std::iter;

use anyhow::{Result, ensure};
use num_traits::Zero;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stwo::core::air::Component;
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::CommitmentSchemeVerifier;
use stwo::core::proof::StarkProof;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;

use super::component::components;
use super::transcript::LookupChallenges;
use super::{Proof, Statement, TableLayout};
use crate::settings::Hash;

/// Stwo's verifier trusts the root of tree 0, so the caller supplies the true one.
pub fn verify(statement: &Statement, fixed_root: &Value, proof: &Proof) -> Result<()> {
    ensure!(proof.fixed_root()? == *fixed_root, "the root of tree 0 is wrong");
    ensure!(
        proof.lookup_sums.len() == statement.tables_with_lookups().count(),
        "the number of lookup sums is wrong"
    );
    ensure!(proof.lookup_sums.iter().sum::<QM31>().is_zero(), "the lookup sums do not cancel");
    match statement.hash {
        Hash::Blake2s => verify_with_hash::<Blake2sMerkleChannel>(statement, proof),
        Hash::Blake2sM31 => verify_with_hash::<Blake2sM31MerkleChannel>(statement, proof),
        Hash::Poseidon252 => verify_with_hash::<Poseidon252MerkleChannel>(statement, proof),
    }
}

fn verify_with_hash<MC: MerkleChannel<H: DeserializeOwned>>(
    statement: &Statement,
    proof: &Proof,
) -> Result<()> {
    let stark: StarkProof<MC::H> = serde_json::from_str(&proof.stark_json)?;
    ensure!(stark.config == statement.config, "the settings are wrong");
    let roots = &stark.commitments;
    ensure!(
        roots.len() == 3 + usize::from(statement.has_lookups()),
        "the number of roots is wrong"
    );
    let log_heights = |width: fn(&TableLayout) -> usize| -> Vec<u32> {
        let tables = statement.tables.iter();
        tables.flat_map(|table| iter::repeat_n(table.values.log_rows, width(table))).collect()
    };

    let channel = &mut MC::C::default();
    let mut scheme = CommitmentSchemeVerifier::<MC>::new(statement.config);
    statement.mix_into(channel);
    let fixed: Vec<_> =
        statement.fixed_tree.iter().map(|(_, column)| column.len().ilog2()).collect();
    scheme.commit(roots[0], &fixed, channel);
    scheme.commit(roots[1], &log_heights(|table| table.main.len()), channel);

    match statement.lookup_pow_bits() {
        0 => ensure!(proof.lookup_nonce == 0, "the unused lookup nonce is not 0"),
        bits => {
            ensure!(
                channel.verify_pow_nonce(bits, proof.lookup_nonce),
                "the lookup nonce is wrong"
            );
            channel.mix_u64(proof.lookup_nonce);
        }
    }
    let mut challenges = LookupChallenges::default();
    if statement.has_lookups() {
        challenges = LookupChallenges::draw(channel, statement.longest_tuple());
        channel.mix_felts(&proof.lookup_sums);
        scheme.commit(roots[2], &log_heights(|table| 4 * table.n_batches()), channel);
    }

    let components = components(statement, &challenges, &proof.lookup_sums);
    let components: Vec<_> = components.iter().map(|table| table as &dyn Component).collect();
    Ok(stwo::core::verifier::verify(&components, channel, &mut scheme, stark)?)
}
