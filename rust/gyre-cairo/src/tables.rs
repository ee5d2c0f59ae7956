//! Cairo's tables. Upstream keeps each in a field of its own type, so whatever goes through all of
//! them comes from one list of their names.

use cairo_air::air::PublicData;
use cairo_air::cairo_components::CairoComponents;
use cairo_air::claims::{CairoClaim, CairoInteractionClaim};
use cairo_air::components::{self, memory_id_to_big};
use cairo_air::relations::CommonLookupElements;
use gyre_stwo::ComponentProver;
use serde_json::{Value, json};
use stwo::core::channel::Blake2sChannel;
use stwo::core::fields::qm31::QM31;

use crate::witness::Part;

/// The rows in one of upstream's vectors.
pub const LEAST_HEIGHT: usize = 16;

pub fn padded_height(n_rows: usize) -> usize {
    n_rows.next_power_of_two().max(LEAST_HEIGHT)
}

macro_rules! tables {
    ($($early:ident)* [memory_id_to_big] $($late:ident)*) => {
        /// In the order of their columns.
        pub const NAMES: &[&str] = &[$(stringify!($early),)* "memory_id_to_big", $(stringify!($late),)*];

        /// The tables that are present, in the order of their columns.
        pub fn provers(all: &CairoComponents) -> Vec<&dyn ComponentProver> {
            let mut provers: Vec<&dyn ComponentProver> = Vec::new();
            $(provers.extend(all.$early.iter().map(as_prover));)*
            provers.extend(all.memory_id_to_big.iter().map(as_prover));
            $(provers.extend(all.$late.iter().map(as_prover));)*
            provers
        }

        /// Deals a sum to each table of the claim, in that order.
        pub fn interaction_claim(
            claim: &CairoClaim,
            mut next_sum: impl FnMut() -> QM31,
        ) -> CairoInteractionClaim {
            CairoInteractionClaim {
                $($early: claim.$early.map(|_| {
                    components::$early::InteractionClaim { claimed_sum: next_sum() }
                }),)*
                memory_id_to_big: claim.memory_id_to_big.as_ref().map(|big| {
                    let sums: Vec<_> = big.big_log_sizes.iter().map(|_| next_sum()).collect();
                    let claimed_sum = sums.iter().sum();
                    memory_id_to_big::InteractionClaim { big_claimed_sums: sums, claimed_sum }
                }),
                $($late: claim.$late.map(|_| {
                    components::$late::InteractionClaim { claimed_sum: next_sum() }
                }),)*
            }
        }

        /// `fields_of` gives nothing for a table that is absent.
        fn claim_from(public_data: PublicData, fields_of: impl Fn(&str) -> Option<Value>) -> CairoClaim {
            CairoClaim {
                public_data,
                $($early: fields_of(stringify!($early)).map(read_claim),)*
                memory_id_to_big: fields_of("memory_id_to_big").map(read_claim),
                $($late: fields_of(stringify!($late)).map(read_claim),)*
            }
        }
    };
}

tables! {
    add_opcode add_opcode_small add_ap_opcode assert_eq_opcode assert_eq_opcode_imm
    assert_eq_opcode_double_deref blake_compress_opcode call_opcode_abs call_opcode_rel_imm
    generic_opcode jnz_opcode_non_taken jnz_opcode_taken jump_opcode_abs jump_opcode_double_deref
    jump_opcode_rel jump_opcode_rel_imm mul_opcode mul_opcode_small qm_31_add_mul_opcode ret_opcode
    verify_instruction blake_round blake_g blake_round_sigma triple_xor_32 verify_bitwise_xor_12
    add_mod_builtin bitwise_builtin mul_mod_builtin pedersen_builtin pedersen_builtin_narrow_windows
    poseidon_builtin range_check96_builtin range_check_builtin ec_op_builtin partial_ec_mul_generic
    pedersen_aggregator_window_bits_18 partial_ec_mul_window_bits_18
    pedersen_points_table_window_bits_18 pedersen_aggregator_window_bits_9
    partial_ec_mul_window_bits_9 pedersen_points_table_window_bits_9 poseidon_aggregator
    poseidon_3_partial_rounds_chain poseidon_full_round_chain cube_252 poseidon_round_keys
    range_check_252_width_27 memory_address_to_id
    [memory_id_to_big]
    memory_id_to_small range_check_6 range_check_8 range_check_11 range_check_12 range_check_18
    range_check_20 range_check_4_3 range_check_4_4 range_check_9_9 range_check_7_2_5
    range_check_3_6_6_3 range_check_4_4_4_4 range_check_3_3_3_3_3 verify_bitwise_xor_4
    verify_bitwise_xor_7 verify_bitwise_xor_8 verify_bitwise_xor_9
}

pub fn claim(public_data: PublicData, parts: &[Part]) -> CairoClaim {
    claim_from(public_data, |table| {
        let own = Vec::from_iter(parts.iter().filter(|part| part.table == table));
        let log_rows = Vec::from_iter(own.iter().map(|part| part.log_rows));
        // The big values are claimed even where there are none.
        let segment_start = own.first().map_or(0, |part| part.segment_start);
        (table == "memory_id_to_big" || !own.is_empty())
            .then(|| fields(table, &log_rows, segment_start))
    })
}

/// A claim of all the tables, in which those whose height varies have 2^log_rows rows.
pub fn claim_of_every_table(log_rows: u32) -> CairoClaim {
    claim_from(PublicData::default(), |table| Some(fields(table, &[log_rows], 0)))
}

/// Each table's claim takes those that it has, and ignores the rest.
fn fields(table: &str, log_rows: &[u32], segment_start: u32) -> Value {
    let start_key = format!("{}_segment_start", table.trim_end_matches("_narrow_windows"));
    json!({"log_size": log_rows.first(), "big_log_sizes": log_rows, start_key: segment_start})
}

/// Lookup challenges for components of which only the shape matters.
pub fn any_elements() -> CommonLookupElements {
    CommonLookupElements::draw(&mut Blake2sChannel::default())
}

fn as_prover(component: &impl ComponentProver) -> &dyn ComponentProver {
    component
}

fn read_claim<Claim: serde::de::DeserializeOwned>(fields: Value) -> Claim {
    Claim::deserialize(fields).expect("a claim has only heights and a segment's start")
}
