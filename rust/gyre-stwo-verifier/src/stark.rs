//! Verifies a proof of a statement with Stwo.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow, ensure};
use num_traits::Zero;
use stwo::core::air::Component;
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::CommitmentSchemeVerifier;
use stwo::core::proof::StarkProof;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;

use crate::component::{TableComponent, components};
use crate::hiding::{GrownTable, Masks};
use crate::statement::{ColumnShape, Statement};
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
    let trees = statement.column_shapes();
    require_shape(statement, &trees, &stark)?;
    let roots = &stark.commitments;
    let log_sizes =
        |tree: usize| trees[tree].iter().map(|column| column.log_size).collect::<Vec<_>>();

    let channel = &mut MC::C::default();
    let mut scheme = CommitmentSchemeVerifier::<MC>::new(statement.config);
    statement.mix_into(channel);
    scheme.commit(roots[0], &log_sizes(0), channel);
    scheme.commit(roots[1], &log_sizes(1), channel);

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
        scheme.commit(roots[2], &log_sizes(2), channel);
    }

    let components =
        all_components(statement, components(statement, &challenges, &proof.lookup_sums));
    let components: Vec<_> = components.iter().map(Box::as_ref).collect();
    // How many rows are opened depends on the queries, and Stwo asserts it.
    let verify = || stwo::core::verifier::verify(&components, channel, &mut scheme, stark);
    let verdict = catch_unwind(AssertUnwindSafe(verify));
    Ok(verdict.map_err(|_| anyhow!("its openings do not fit its queries"))??)
}

fn all_components<'a>(
    statement: &Statement,
    tables: Vec<TableComponent<'a>>,
) -> Vec<Box<dyn Component + 'a>> {
    let mut all: Vec<Box<dyn Component>> = Vec::new();
    for (table, layout) in tables.into_iter().zip(&statement.tables) {
        all.push(match layout.log_size - layout.log_rows {
            0 => Box::new(table),
            log_growth => Box::new(GrownTable { table, log_growth }),
        });
    }
    if statement.is_hiding {
        let n_trees = 2 + usize::from(statement.has_lookups());
        all.push(Box::new(Masks { log_size: statement.log_lifted_size(), n_trees }));
    }
    all
}

/// Stwo panics on most of these faults, and overlooks the rest.
fn require_shape<H: MerkleHasherLifted>(
    statement: &Statement,
    trees: &[Vec<ColumnShape>],
    stark: &StarkProof<H>,
) -> Result<()> {
    let (samples, opened) = (&stark.sampled_values, &stark.queried_values);
    let counts = [stark.commitments.len(), samples.len(), stark.decommitments.len(), opened.len()];
    ensure!(counts == [trees.len(); 4], "the number of trees is wrong");
    let n_opened_rows = opened[1].first().map(Vec::len);
    for (tree, columns) in trees.iter().enumerate() {
        ensure!(
            samples[tree].iter().map(Vec::len).eq(columns.iter().map(|column| column.n_samples)),
            "tree {tree} has the wrong number of samples"
        );
        ensure!(
            opened[tree].len() == columns.len()
                && opened[tree].iter().all(|column| Some(column.len()) == n_opened_rows)
                && (!columns.is_empty() || stark.decommitments[tree].hash_witness.is_empty()),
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
