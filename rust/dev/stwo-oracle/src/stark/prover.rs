//! Proves a statement with Stwo.

use anyhow::Result;
use gyre_stwo_verifier::with_channel;
use serde::Serialize;
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::utils::{MaybeOwned, bit_reverse_coset_to_circle_domain_order};
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::backend::simd::m31::LOG_N_LANES;
use stwo::prover::backend::{BackendForChannel, CpuBackend};
use stwo::prover::poly::circle::CircleEvaluation;
use stwo::prover::vcs_lifted::prover::MerkleProverLifted;
use stwo::prover::{CommitmentSchemeProver, CommitmentTreeProver, ComponentProver};

use super::Column;
use super::component::{TableComponent, components};
use super::interaction::interaction_trace;
use super::simd_nonce::{SimdNonce, SimdNonceChannel};
use super::stark::Proof as TypedProof;
use super::statement::column_of;
use super::transcript::LookupChallenges;
use super::{Proof, Statement};

impl Statement<'_> {
    /// `SimdBackend` is wrong where heights below one vector meet.
    pub fn suits_simd_backend(&self) -> bool {
        self.min_log_rows >= LOG_N_LANES
    }
}

pub fn prove(statement: &Statement) -> Result<Proof> {
    with_channel!(statement.hash, prove_with_hash(statement))
}

fn prove_with_hash<MC: MerkleChannel<H: Serialize>>(statement: &Statement) -> Result<Proof>
where
    SimdBackend: BackendForChannel<MC>,
{
    // `CpuBackend` gives an empty Poseidon252 tree another root, and the format follows this one.
    let empty_root = MerkleProverLifted::<SimdBackend, MC::H>::commit(Vec::new(), 0, 0).root();
    let proof = if statement.suits_simd_backend() {
        prove_on::<SimdBackend, MC>(statement, empty_root, &mut MC::C::default())?
    } else {
        let mut channel = SimdNonceChannel::default();
        let mut proof = prove_on::<CpuBackend, SimdNonce<MC>>(statement, empty_root, &mut channel)?;
        (proof.lookup_nonce, proof.stark.0.proof_of_work) = match channel.nonces()[..] {
            [nonce] => (0, nonce),
            [lookup_nonce, nonce] => (lookup_nonce, nonce),
            _ => unreachable!("a proof grinds once or twice"),
        };
        proof
    };
    Ok(Proof {
        lookup_nonce: proof.lookup_nonce,
        lookup_sums: proof.lookup_sums,
        stark_json: serde_json::to_string(&proof.stark)?,
    })
}

fn prove_on<B: BackendForChannel<MC>, MC: MerkleChannel>(
    statement: &Statement,
    empty_root: <MC::H as MerkleHasherLifted>::Hash,
    channel: &mut MC::C,
) -> Result<TypedProof<MC::H>>
where
    for<'a> TableComponent<'a>: ComponentProver<B>,
{
    let config = statement.config;
    let domain = CanonicCoset::new(statement.log_leaves()).circle_domain();
    let twiddles = B::precompute_twiddles(domain.half_coset);
    let mut scheme = CommitmentSchemeProver::<B, MC>::new(config, &twiddles);
    scheme.set_store_polynomials_coefficients();

    statement.mix_into(channel);
    if statement.fixed_tree.is_empty() {
        let commitment = MerkleProverLifted { layers: vec![[empty_root].into_iter().collect()] };
        let tree = CommitmentTreeProver { polynomials: Vec::new(), commitment };
        scheme.commit_tree(MaybeOwned::Owned(tree), channel);
    } else {
        commit(&mut scheme, channel, statement.fixed_columns(&statement.values));
    }
    commit(&mut scheme, channel, main_tree(statement));

    let mut lookup_nonce = 0;
    let mut lookup_sums = Vec::new();
    let mut challenges = LookupChallenges::default();
    if statement.has_lookups() {
        if statement.lookup_pow_bits() > 0 {
            lookup_nonce = B::grind(channel, statement.lookup_pow_bits());
            channel.mix_u64(lookup_nonce);
        }
        challenges = LookupChallenges::draw(channel, statement.longest_tuple());
        let mut columns = Vec::new();
        for (table, values) in statement.tables_and_values().filter(|(t, _)| t.n_batches() > 0) {
            let (table_columns, sum) = interaction_trace(table, values, &challenges);
            columns.extend(table_columns);
            lookup_sums.push(sum);
        }
        channel.mix_felts(&lookup_sums);
        commit(&mut scheme, channel, columns);
    }

    let components = components(statement, &challenges, &lookup_sums);
    let provers: Vec<_> = components.iter().map(|table| table as &dyn ComponentProver<B>).collect();
    let stark = stwo::prover::prove(&provers, channel, scheme)?;
    Ok(TypedProof { lookup_nonce, lookup_sums, stark })
}

fn main_tree(statement: &Statement) -> Vec<Column> {
    let mut columns = Vec::new();
    for (table, values) in statement.tables_and_values() {
        columns.extend(table.main.iter().map(|column| column_of(values, column.content)));
    }
    columns
}

fn commit<B: BackendForChannel<MC>, MC: MerkleChannel>(
    scheme: &mut CommitmentSchemeProver<B, MC>,
    channel: &mut MC::C,
    columns: Vec<Column>,
) {
    let evaluations = columns.into_iter().map(|mut column| {
        let domain = CanonicCoset::new(column.len().ilog2()).circle_domain();
        bit_reverse_coset_to_circle_domain_order(&mut column);
        CircleEvaluation::new(domain, column.into_iter().collect())
    });
    let mut tree = scheme.tree_builder();
    tree.extend_evals(evaluations.collect());
    tree.commit(channel);
}
