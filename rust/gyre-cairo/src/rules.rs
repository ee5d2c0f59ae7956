//! What a proof must obey, and upstream's Rust verifier does not check.

use cairo_air::CairoProofForRustVerifier as PlainProof;
use cairo_air::air::PublicData;
use cairo_air::cairo_components::CairoComponents;
use cairo_air::claims::{CairoClaim, CairoInteractionClaim};
use starknet_ff::FieldElement;
use stwo::core::air::Components;
use stwo::core::circle::SECURE_FIELD_CIRCLE_GEN;
use stwo::core::fields::m31::P;
use stwo::core::fields::qm31::QM31;
use stwo::core::proof::StarkProof;
use stwo::core::vcs_lifted::MerkleHasherLifted;
use stwo_cairo_common::memory::LOG_MEMORY_ADDRESS_BOUND;

use crate::{builtins, tables};

type Finding = Result<(), String>;

pub fn check<H: MerkleHasherLifted>(proof: &PlainProof<H>) -> Finding {
    let PlainProof { claim, interaction_claim, stark_proof, .. } = proof;
    require(proof.channel_salt < P, "its salt is not reduced")?;
    check_heights(claim)?;
    check_public_data(&claim.public_data)?;
    check_builtin_tables(claim)?;
    check_sums(claim, interaction_claim)?;
    check_stark(stark_proof)?;
    check_sample_counts(proof)
}

fn require(holds: bool, otherwise: &str) -> Finding {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

pub fn are_reduced<'a>(values: impl IntoIterator<Item = &'a QM31>) -> bool {
    values.into_iter().flat_map(|value| value.to_m31_array()).all(|word| word.0 < P)
}

/// Upstream shifts by the log heights, and a shift by 32 or more wraps around.
fn check_heights(claim: &CairoClaim) -> Finding {
    let heights = claim.flatten_claim().component_log_sizes;
    let fit = heights.iter().all(|log_rows| (1..=LOG_MEMORY_ADDRESS_BOUND).contains(log_rows));
    require(fit, "a table's height is out of range")
}

fn check_public_data(data: &PublicData) -> Finding {
    let memory = &data.public_memory;
    builtins::require_supported(&memory.public_segments)?;

    let states = [data.initial_state, data.final_state];
    let registers = states.iter().flat_map(|state| [state.pc.0, state.ap.0, state.fp.0]);
    let pointers = builtins::segments(&memory.public_segments)
        .flat_map(|(_, range)| [range.start_ptr, range.stop_ptr])
        .flat_map(|pointer| [pointer.id, pointer.value]);
    let cells = || memory.program.iter().chain(&memory.output);
    let ids = cells().map(|(id, _)| *id).chain(memory.safe_call_ids);
    require(
        registers.chain(pointers).chain(ids).all(|word| word < P),
        "an address is not reduced",
    )?;
    // Only 252 bits of each are proved, but all 256 make the output and the program's hash.
    require(cells().all(|(_, limbs)| is_felt(limbs)), "a public value is not reduced")?;

    // The list is what gets proved, so a shorter one would pass for the whole output.
    let (start, stop) =
        (memory.public_segments.output.start_ptr, memory.public_segments.output.stop_ptr);
    let is_whole = stop.value.checked_sub(start.value) == memory.output.len().try_into().ok();
    let is_in_place = memory.output.is_empty() || start.value == data.final_state.ap.0;
    require(is_whole && is_in_place, "its output is not the program's output segment")
}

fn is_felt(limbs: &[u32; 8]) -> bool {
    let bytes = std::array::from_fn(|i| limbs[7 - i / 4].to_be_bytes()[i % 4]);
    FieldElement::from_bytes_be(&bytes).is_ok()
}

/// A builtin's table has a start that the transcript leaves out, and that upstream compares with
/// the segment's only if that is in use. Otherwise a prover could choose it after the last
/// challenge.
fn check_builtin_tables(claim: &CairoClaim) -> Finding {
    let ranges = &claim.public_data.public_memory.public_segments;
    let tables = [
        (claim.pedersen_builtin.is_some(), ranges.pedersen),
        (claim.pedersen_builtin_narrow_windows.is_some(), ranges.pedersen),
        (claim.range_check_builtin.is_some(), ranges.range_check_128),
        (claim.bitwise_builtin.is_some(), ranges.bitwise),
        (claim.ec_op_builtin.is_some(), ranges.ec_op),
        (claim.poseidon_builtin.is_some(), ranges.poseidon),
        (claim.range_check96_builtin.is_some(), ranges.range_check_96),
        (claim.add_mod_builtin.is_some(), ranges.add_mod),
        (claim.mul_mod_builtin.is_some(), ranges.mul_mod),
    ];
    let mut segments =
        tables.into_iter().filter_map(|(is_present, range)| is_present.then_some(range));
    let all_used = segments.all(|range| range.is_some_and(|range| !range.is_empty()));
    require(all_used, "it has a table for a builtin that the program does not use")
}

/// Upstream adds up sums that no constraint binds: those of absent tables, and a total for the
/// tables of big values. With either, a prover could balance the lookups of any false run.
fn check_sums(claim: &CairoClaim, given: &CairoInteractionClaim) -> Finding {
    let sums = given.flatten_interaction_claim();
    require(are_reduced(&sums), "a lookup sum is not reduced")?;
    let mut sums = sums.into_iter();
    let expected = tables::interaction_claim(claim, || sums.next().unwrap_or_default());
    let encode = |sums| bincode::serialize(sums).map_err(|error| error.to_string());
    require(encode(given)? == encode(&expected)?, "its lookup sums are not those of its tables")
}

/// Stwo hashes the samples as one list, and ignores a column's surplus. So a prover could hash many
/// candidates for the columns that no table reads, and pick those that cancel false samples' errors
/// once the batching challenge is known.
fn check_sample_counts<H: MerkleHasherLifted>(proof: &PlainProof<H>) -> Finding {
    const N_COMPOSITION_COLUMNS: usize = 8;
    let ids = proof.preprocessed_trace_variant.to_preprocessed_trace().ids();
    let elements = tables::any_elements();
    let tables = CairoComponents::new(&proof.claim, &elements, &proof.interaction_claim, &ids);
    let all = Components { components: tables.components(), n_preprocessed_columns: ids.len() };
    let mut points =
        all.mask_points(SECURE_FIELD_CIRCLE_GEN, LOG_MEMORY_ADDRESS_BOUND, samples_all(proof));
    points.push(vec![vec![SECURE_FIELD_CIRCLE_GEN]; N_COMPOSITION_COLUMNS]);
    let given = proof.stark_proof.sampled_values.as_cols_ref().map_cols(Vec::len);
    let expected = points.as_cols_ref().map_cols(Vec::len);
    require(given.0 == expected.0, "a column has the wrong number of samples")
}

/// Whether the proof samples the preprocessed columns that no table reads, too. It may choose,
/// since that changes the length of the list that is hashed.
pub fn samples_all<H: MerkleHasherLifted>(proof: &PlainProof<H>) -> bool {
    proof.stark_proof.sampled_values[0].iter().all(|own| !own.is_empty())
}

fn check_stark<H: MerkleHasherLifted>(stark: &StarkProof<H>) -> Finding {
    const N_TREES: usize = 4;
    let (samples, opened, fri) = (&stark.sampled_values, &stark.queried_values, &stark.fri_proof);
    let counts = [stark.commitments.len(), samples.len(), stark.decommitments.len(), opened.len()];
    require(counts == [N_TREES; 4], "the number of trees is wrong")?;
    require(stark.config.pow_bits > 0 || stark.proof_of_work == 0, "the unused nonce is not 0")?;
    let n_coefficients = 1 << stark.config.fri_config.log_last_layer_degree_bound;
    let last_layer: &[QM31] = &fri.last_layer_poly;
    let lengths = [last_layer.len(), fri.last_layer_poly.len()];
    require(lengths == [n_coefficients; 2], "the last FRI layer has the wrong size")?;

    let layers = fri.inner_layers.iter().chain([&fri.first_layer]);
    let witnesses = layers.flat_map(|layer| &layer.fri_witness);
    let reduced =
        are_reduced(samples.iter().flatten().flatten().chain(witnesses).chain(last_layer))
            && opened.iter().flatten().flatten().all(|word| word.0 < P);
    require(reduced, "a value is not reduced")
}
