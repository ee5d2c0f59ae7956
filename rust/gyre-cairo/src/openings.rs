//! An extended proof repeats its Merkle openings as whole paths, for a circuit that verifies it.
//! Upstream's verifier drops them. Each must lead to its tree's root from just the queried positions,
//! which leaves it one possible value.

use std::collections::BTreeSet;

use cairo_air::CairoProofForRustVerifier as PlainProof;
use gyre_stwo_verifier::hashes::Digest;
use stwo::core::channel::Channel;
use stwo::core::fri::FriLayerProofAux;
use stwo::core::pcs::quotients::CommitmentSchemeProofAux;
use stwo::core::pcs::utils::prepare_preprocessed_query_positions;
use stwo::core::queries::draw_queries;
use stwo::core::vcs_lifted::MerkleHasherLifted;
use stwo::core::vcs_lifted::verifier::{LOG_PACKED_LEAF_SIZE, MerkleDecommitmentLiftedAux};

use crate::CairoChannel;
use crate::rules::are_reduced;

type Positions = BTreeSet<usize>;

/// The proof has passed `rules::check`.
pub fn are_sound<MC: CairoChannel>(
    proof: &PlainProof<MC::H>,
    aux: &CommitmentSchemeProofAux<MC::H>,
) -> bool {
    let (stark, config) = (&proof.stark_proof, proof.stark_proof.config);
    let height_of = |log_sizes: Vec<u32>| {
        let own = log_sizes.into_iter().max().unwrap_or(0) + config.fri_config.log_blowup_factor;
        config.lifting_log_size.unwrap_or(own)
    };
    let height = height_of(proof.claim.log_sizes().flatten());
    let fixed_height =
        height_of(proof.preprocessed_trace_variant.to_preprocessed_trace().log_sizes());
    let queries =
        draw_queries(&mut final_channel::<MC>(proof), height, config.fri_config.n_queries);
    let fixed_queries = prepare_preprocessed_query_positions(&queries, height, fixed_height);

    let is_tree_sound = |tree: usize| {
        let (height, queries) =
            if tree == 0 { (fixed_height, &fixed_queries) } else { (height, &queries) };
        let queries = Positions::from_iter(queries.iter().copied());
        lead_to::<MC>(&aux.trace_decommitment[tree], stark.commitments[tree], height, queries)
    };
    let fri = &stark.fri_proof;
    let layers = [&fri.first_layer].into_iter().chain(&fri.inner_layers);
    let log_last_size =
        config.fri_config.log_last_layer_degree_bound + config.fri_config.log_blowup_factor;
    let is_layer_sound = |(index, (root, aux)): (u32, _)| {
        let n_folded = index * config.fri_config.fold_step;
        let log_size = height - n_folded;
        let step = config.fri_config.fold_step.min(log_size - log_last_size);
        let cosets = Positions::from_iter(queries.iter().map(|query| query >> (n_folded + step)));
        is_layer_of::<MC>(aux, root, log_size, step, &cosets)
    };
    let openings = [&aux.fri.first_layer].into_iter().chain(&aux.fri.inner_layers);
    aux.unsorted_query_locations == queries
        && aux.trace_decommitment.len() == stark.commitments.len()
        && aux.fri.inner_layers.len() == fri.inner_layers.len()
        && (0..stark.commitments.len()).all(is_tree_sound)
        && (0..).zip(layers.map(|layer| layer.commitment).zip(openings)).all(is_layer_sound)
}

/// As the queries are drawn from it. Drawing a challenge leaves no mark on later ones.
fn final_channel<MC: CairoChannel>(proof: &PlainProof<MC::H>) -> MC::C {
    let (stark, mut channel) = (&proof.stark_proof, MC::C::default());
    channel.mix_felts(&[proof.channel_salt.into()]);
    stark.config.mix_into(&mut channel);
    MC::mix_root(&mut channel, stark.commitments[0]);
    proof.claim.mix_into::<MC>(&mut channel);
    MC::mix_root(&mut channel, stark.commitments[1]);
    channel.mix_u64(proof.interaction_pow);
    proof.interaction_claim.mix_into(&mut channel);
    stark.commitments[2..].iter().for_each(|&root| MC::mix_root(&mut channel, root));
    channel.mix_felts(&stark.sampled_values.clone().flatten_cols());
    for layer in [&stark.fri_proof.first_layer].into_iter().chain(&stark.fri_proof.inner_layers) {
        MC::mix_root(&mut channel, layer.commitment);
    }
    channel.mix_felts(&stark.fri_proof.last_layer_poly);
    channel.mix_u64(stark.proof_of_work);
    channel
}

/// A layer opens whole cosets of `2^step` values.
fn is_layer_of<MC: CairoChannel>(
    aux: &FriLayerProofAux<MC::H>,
    root: Digest<MC>,
    log_size: u32,
    step: u32,
    cosets: &Positions,
) -> bool {
    let [values] = &aux.all_values[..] else { return false };
    let log_leaf = if step > 1 { LOG_PACKED_LEAF_SIZE } else { 0 };
    let leaves = cosets
        .iter()
        .flat_map(|coset| coset << (step - log_leaf)..(coset + 1) << (step - log_leaf));
    let is_leaf = |&leaf: &usize| {
        let mut hasher = MC::H::default();
        let own = (leaf << log_leaf..(leaf + 1) << log_leaf).filter_map(|at| values.get(&at));
        hasher.update_leaf(&Vec::from_iter(own.flat_map(|value| value.to_m31_array())));
        let level = aux.decommitment.all_node_values.first();
        level.map_or(Some(&root), |nodes| nodes.get(&leaf)) == Some(&hasher.finalize())
    };
    let leaves = Positions::from_iter(leaves);
    values.len() == cosets.len() << step
        && values.keys().all(|at| cosets.contains(&(at >> step)))
        && are_reduced(values.values())
        && leaves.iter().all(is_leaf)
        && lead_to::<MC>(&aux.decommitment, root, log_size - log_leaf, leaves)
}

/// Each level, from the leaves up, has the nodes on the paths and their siblings.
fn lead_to<MC: CairoChannel>(
    paths: &MerkleDecommitmentLiftedAux<MC::H>,
    root: Digest<MC>,
    height: u32,
    mut positions: Positions,
) -> bool {
    let levels = &paths.all_node_values;
    levels.len() == height as usize
        && levels.iter().enumerate().all(|(index, nodes)| {
            positions = positions.iter().map(|position| position >> 1).collect();
            let has_its_parent = |parent: &usize| {
                let children = nodes.get(&(2 * parent)).zip(nodes.get(&(2 * parent + 1)));
                let expected = levels.get(index + 1).map_or(Some(&root), |above| above.get(parent));
                children.is_some_and(|(&left, &right)| {
                    expected == Some(&MC::H::hash_children((left, right)))
                })
            };
            nodes.len() == 2 * positions.len() && positions.iter().all(has_its_parent)
        })
}
