//! Verifies a proof of a statement with Stwo.

use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};
use num_traits::Zero;
use stwo::core::air::Component;
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::CommitmentSchemeVerifier;
use stwo::core::proof::StarkProof;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;

use crate::component::components;
use crate::layout::TableLayout;
use crate::statement::Statement;
use crate::transcript::LookupChallenges;

pub struct Proof<H: MerkleHasherLifted> {
    pub lookup_nonce: u64,
    pub lookup_sums: Vec<QM31>,
    pub stark: StarkProof<H>,
}

/// Only a part of `Verifier::verify`. It is for the caller to check the root of tree 0, the
/// settings' ranges and security and the heights, and to give a proof whose values are reduced.
pub fn verify_stark<MC: MerkleChannel>(statement: &Statement, proof: Proof<MC::H>) -> Result<()> {
    ensure!(
        proof.lookup_sums.len() == statement.tables_with_lookups().count(),
        "the number of lookup sums is wrong"
    );
    ensure!(proof.lookup_sums.iter().sum::<QM31>().is_zero(), "the lookup sums do not cancel");
    let stark = proof.stark;
    ensure!(stark.config == statement.config, "the settings are wrong");
    ensure!(stark.config.pow_bits > 0 || stark.proof_of_work == 0, "the unused nonce is not 0");
    require_shape(statement, &stark)?;
    let roots = &stark.commitments;
    let log_heights = |width: fn(&TableLayout) -> usize| -> Vec<u32> {
        let tables = statement.tables.iter();
        tables.flat_map(|table| iter::repeat_n(table.log_rows, width(table))).collect()
    };

    let channel = &mut MC::C::default();
    let mut scheme = CommitmentSchemeVerifier::<MC>::new(statement.config);
    statement.mix_into(channel);
    let fixed: Vec<_> =
        statement.fixed_tree.iter().map(|entry| statement.tables[entry.table].log_rows).collect();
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
    // How many rows are opened depends on the queries, and Stwo asserts it.
    let verify = || stwo::core::verifier::verify(&components, channel, &mut scheme, stark);
    let verdict = catch_unwind(AssertUnwindSafe(verify));
    Ok(verdict.map_err(|_| anyhow!("its openings do not fit its queries"))??)
}

/// Stwo panics on most of these faults, and overlooks the rest.
fn require_shape<H: MerkleHasherLifted>(
    statement: &Statement,
    stark: &StarkProof<H>,
) -> Result<()> {
    let n_samples = statement.sample_counts();
    let (samples, opened) = (&stark.sampled_values, &stark.queried_values);
    let counts = [stark.commitments.len(), samples.len(), stark.decommitments.len(), opened.len()];
    ensure!(counts == [n_samples.len(); 4], "the number of trees is wrong");
    let n_opened_rows = opened[1].first().map(Vec::len);
    for (tree, n_samples) in n_samples.iter().enumerate() {
        ensure!(
            samples[tree].iter().map(Vec::len).eq(n_samples.iter().copied()),
            "tree {tree} has the wrong number of samples"
        );
        ensure!(
            opened[tree].len() == n_samples.len()
                && opened[tree].iter().all(|column| Some(column.len()) == n_opened_rows)
                && (!n_samples.is_empty() || stark.decommitments[tree].hash_witness.is_empty()),
            "tree {tree} has the wrong number of openings"
        );
    }
    let n_coefficients = 1 << statement.config.fri_config.log_last_layer_degree_bound;
    ensure!(
        stark.fri_proof.last_layer_poly.len() == n_coefficients,
        "the last FRI layer has the wrong size"
    );
    Ok(())
}
