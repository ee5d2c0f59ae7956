//! Compares the adapter and the columns with upstream's. The device is `$GYRE_DEVICE`, or the CPU.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairo_vm::cairo_run::{CairoRunConfig, cairo_run};
use cairo_vm::hint_processor::builtin_hint_processor::builtin_hint_processor_definition::BuiltinHintProcessor;
use cairo_vm::types::layout_name::LayoutName;
use gyre_stwo::Evaluation;
use serde_json::json;
use stwo::prover::backend::Column;
use stwo_cairo_adapter::ProverInput;
use stwo_cairo_adapter::memory::EncodedMemoryValueId;
use stwo_cairo_common::preprocessed_columns::pedersen::{PEDERSEN_TABLE_9, PEDERSEN_TABLE_18};
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;
use stwo_cairo_prover::witness::cairo::create_cairo_claim_generator;

use crate::{
    DEFAULT_PARAMS, Device, DeviceOptions, ErrorKind, ProverParameters, Result, Traces,
    preprocessed, run, tables,
};

pub fn compiled(name: &str) -> PathBuf {
    let build = env::var_os("CAIRO_BUILD").unwrap_or("../../build".into());
    Path::new(&build).join(format!("cairo/{name}.json"))
}

fn open(ranks: u32) -> Device {
    let choice = env::var("GYRE_DEVICE").unwrap_or("cpu".into());
    Device::open(&DeviceOptions { choice, ranks: Some(ranks), ..Default::default() }).unwrap()
}

fn traces_of(input: ProverInput, preprocessed_trace: Variant) -> Result<Traces> {
    Traces::write(input, &ProverParameters { preprocessed_trace, ..DEFAULT_PARAMS })
}

fn assert_same_columns(found: &[Vec<u32>], expected: &[Evaluation], subject: &str) {
    assert_eq!(found.len(), expected.len(), "{subject}");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let expected = expected.values.to_cpu();
        let row = found.iter().zip(&expected).position(|(cell, upstreams)| *cell != upstreams.0);
        assert_eq!((found.len(), row), (expected.len(), None), "{subject}, column {index}");
    }
}

/// Returns the tables that the program uses.
fn compare_base_columns(name: &str, variant: Variant) -> Vec<&'static str> {
    let input = run(&compiled(name), None).unwrap();
    let traces = traces_of(input.clone(), variant).unwrap();
    let generator = create_cairo_claim_generator(input, Arc::new(variant.to_preprocessed_trace()));
    let (expected, claim, _) = generator.write_trace();
    let claim = json!(claim);
    assert_eq!(json!(traces.claim), claim, "{name}");
    for ranks in [1, 4] {
        let subject = format!("{name} on {ranks} ranks");
        assert_same_columns(&traces.witness.write(&open(ranks)).unwrap(), &expected, &subject);
    }
    tables::NAMES.iter().copied().filter(|&table| !claim[table].is_null()).collect()
}

#[test]
fn the_loop_and_the_adapter_give_upstreams_input() {
    let config = CairoRunConfig {
        layout: LayoutName::all_cairo_stwo,
        proof_mode: true,
        trace_enabled: true,
        fill_holes: true,
        relocate_trace: false,
        disable_trace_padding: true,
        ..Default::default()
    };
    for name in ["few_steps", "opcodes", "builtins", "ledger_small", "hashes_out_of_order"] {
        let json = std::fs::read(compiled(name)).unwrap();
        let runner = cairo_run(&json, &config, &mut BuiltinHintProcessor::new_empty());
        let mut expected = stwo_cairo_adapter::adapter::adapt(&runner.unwrap()).unwrap();
        expected.public_memory_addresses.sort_unstable();
        assert!(json!(run(&compiled(name), None).unwrap()) == json!(expected), "{name}");
    }
}

#[test]
fn the_base_columns_of_all_68_tables_are_upstreams() {
    // Upstream fills these with rayon on first use, which can hang on one of rayon's threads.
    _ = (&*PEDERSEN_TABLE_9, &*PEDERSEN_TABLE_18);
    let mut used = compare_base_columns("builtins", Variant::Canonical);
    for name in ["few_steps", "opcodes", "ledger_small"] {
        used.extend(compare_base_columns(name, Variant::CanonicalSmall));
    }
    let unused = Vec::from_iter(tables::NAMES.iter().filter(|table| !used.contains(table)));
    assert_eq!((tables::NAMES.len(), unused), (68, Vec::new()));
}

#[test]
fn the_small_preprocessed_columns_are_upstreams() {
    let upstream = Variant::CanonicalSmall.to_preprocessed_trace();
    let expected = Vec::from_iter(upstream.columns.iter().map(|column| column.gen_column_simd()));
    let found = preprocessed::witness(Variant::CanonicalSmall).unwrap().write(&open(1)).unwrap();
    assert_same_columns(&found, &expected, "canonical_small");
}

#[test]
fn a_bad_index_or_divisor_is_bad_input() {
    type Damage = fn(&mut ProverInput);
    /// Gives some cells of a builtin's first instance the id of 0.
    fn clear(input: &mut ProverInput, start: usize, n_cells: usize) {
        let zero = input.memory.small_values.iter().position(|&value| value == 0).unwrap();
        input.memory.address_to_id[start..][..n_cells].fill(EncodedMemoryValueId(zero as u32));
    }
    let cases: [(Damage, &str); 10] = [
        (
            |input| input.state_transitions.casm_states_by_opcode.ret_opcode[0].fp.0 = 1 << 28,
            "table 'ret_opcode', row 0: an index lies outside 'the memory's addresses'",
        ),
        (
            |input| input.state_transitions.casm_states_by_opcode.ret_opcode[0].ap.0 = u32::MAX,
            "row 0: the value of column 1 is not below the modulus",
        ),
        (
            |input| input.state_transitions.casm_states_by_opcode.ret_opcode[0].pc.0 = u32::MAX,
            "address 4294967295 is past its memory",
        ),
        (
            |input| {
                let start = input.builtin_segments.bitwise_builtin.unwrap().begin_addr;
                input.memory.address_to_id[start + 5].0 = (1 << 30) + (1 << 20);
            },
            "table 'bitwise_builtin', row 1: an index lies outside 'the memory's big values'",
        ),
        (|input| input.public_memory_addresses.push(0), "table 'public memory'"),
        (
            |input| clear(input, input.builtin_segments.mul_mod_builtin.unwrap().begin_addr, 4),
            "table 'mul_mod_builtin', row 0: it divides by zero",
        ),
        (
            |input| clear(input, input.builtin_segments.ec_op_builtin.unwrap().begin_addr, 4),
            "table 'ec_op_builtin', row 0: it divides by zero",
        ),
        (
            |input| input.builtin_segments.poseidon_builtin.as_mut().unwrap().stop_ptr = usize::MAX,
            "the segment of poseidon_builtin must lie in its memory",
        ),
        (|input| input.state_transitions.final_state.ap.0 = 3, "is past its memory"),
        (|input| input.memory.small_values.truncate(1), "has no value"),
    ];
    let (genuine, device) = (run(&compiled("builtins"), None).unwrap(), open(2));
    for (damage, cause) in cases {
        let mut input = genuine.clone();
        damage(&mut input);
        let written = traces_of(input, Variant::Canonical).and_then(|t| t.witness.write(&device));
        let error = written.map(drop).expect_err(cause);
        assert!(error.kind == ErrorKind::InvalidInput && error.message.contains(cause), "{error}");
    }
}
