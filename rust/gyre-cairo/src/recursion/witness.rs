//! The circuit's traces, as a device writes them. A gate's preprocessed columns hold the addresses of
//! its wires, and its row is made from their values.

use circuit_verifier::circuit_components::N_COMPONENTS;
use gyre_stwo::Witness;
use gyre_witness::{Builder, Opcode, Word};
use privacy_circuit_verify::consts::{
    PRIVACY_CIRCUIT_PREPROCESSED_IDS as COLUMN_IDS,
    PRIVACY_CIRCUIT_PREPROCESSED_LOG_SIZES as COLUMN_LOG_SIZES,
};

use super::circuit::Fixed;
use crate::Result;
use crate::witness::{self as cairo, RANGE_CHECK_16, counts_of, program};

/// The array of the wires' values.
const VALUES: &str = "wires";
const WORDS_IN_VALUE: usize = 4;
const FIRST_PERMUTATION_ROW: &str = "its first row of a permutation";

/// In the order of their columns, each with a preprocessed column of its height.
const TABLES: [(&str, &str); N_COMPONENTS] = [
    ("eq", "eq_in0_address"),
    ("qm31_ops", "qm31_ops_in0_address"),
    ("triple_xor", "triple_xor_output_addr"),
    ("m_31_to_u_32", "m31_to_u32_input_addr"),
    ("blake_g_gate", "blake_g_gate_input_addr_a"),
    ("verify_bitwise_xor_8", "bitwise_xor_8_0"),
    ("verify_bitwise_xor_12", "bitwise_xor_10_0"),
    ("verify_bitwise_xor_4", "bitwise_xor_4_0"),
    ("verify_bitwise_xor_7", "bitwise_xor_7_0"),
    ("verify_bitwise_xor_9", "bitwise_xor_9_0"),
    (RANGE_CHECK_16, "seq_16"),
];

fn columns() -> impl Iterator<Item = (&'static str, u32)> {
    COLUMN_IDS.into_iter().zip(COLUMN_LOG_SIZES)
}

pub fn log_heights() -> [u32; N_COMPONENTS] {
    TABLES.map(|(_, own)| columns().find(|(id, _)| *id == own).expect("the circuit has it").1)
}

pub fn preprocessed(fixed: &Fixed) -> Result<Witness> {
    let mut witness = Witness::default();
    for group in Vec::from_iter(columns()).chunk_by(|a, b| a.1 == b.1) {
        let name = format!("the circuit's columns of 2^{} rows", group[0].1);
        let copy = program(&name, |builder| {
            let row = builder.apply(Opcode::Row, &[]);
            (0..)
                .zip(group)
                .for_each(|(column, (id, _))| builder.store(column, builder.read(id, row, 0)));
        })?;
        group
            .iter()
            .try_for_each(|&(id, _)| witness.add_records(id, 1, fixed.columns[id].clone()))?;
        witness.add_table(&name, &copy, group[0].1, &[])?;
    }
    Ok(witness)
}

pub fn base(fixed: &Fixed, values: impl AsRef<[u32]> + Send + Sync + 'static) -> Result<Witness> {
    let mut witness = Witness::default();
    witness.add_records(VALUES, WORDS_IN_VALUE, values)?;
    for ((table, _), log_rows) in TABLES.into_iter().zip(log_heights()) {
        let program = program(table, |builder| build(builder, table))?;
        for id in program.arrays() {
            if let Some(column) = fixed.columns.get(id) {
                witness.add_records(id, 1, column.clone())?;
            }
        }
        if let Some((n_records, width)) = cairo::shape_of_counts(table) {
            witness.add_zeros(&counts_of(table), n_records, width)?;
        }
        let parameters = [
            (FIRST_PERMUTATION_ROW, fixed.first_permutation_row as u32),
            (cairo::N_ROWS, 1 << log_rows),
        ];
        witness.add_table(table, &program, log_rows, &parameters)?;
    }
    Ok(witness)
}

fn build(builder: &Builder, table: &str) {
    let row = builder.apply(Opcode::Row, &[]);
    let address = |column: &str| builder.read(column, row, 0);
    // A wire holds a 32-bit word as two halves. An element of M31 has no second.
    let word = |column: &str| {
        let [low, high] = [0, 1].map(|half| builder.read(VALUES, address(column), half));
        builder.apply(
            Opcode::Add,
            &[low, builder.apply(Opcode::ShiftLeft, &[high, builder.constant(16)])],
        )
    };
    let wires_of = |prefix: &'static str| {
        COLUMN_IDS.into_iter().filter(move |id| id.starts_with(prefix) && id.contains("_addr"))
    };
    match table {
        "eq" => store_values(builder, &[address("eq_in0_address")]),
        "qm31_ops" => store_values(builder, &arithmetic_wires(builder, row)),
        "m_31_to_u_32" => cairo::link_gate(builder, table, &[word("m31_to_u32_input_addr"); 2]),
        "triple_xor" => {
            cairo::link_gate(builder, table, &Vec::from_iter(wires_of("triple_xor").map(word)))
        }
        "blake_g_gate" => {
            cairo::link_gate(builder, table, &Vec::from_iter(wires_of("blake_g_gate").map(word)))
        }
        RANGE_CHECK_16 => builder.store(0, builder.read(&counts_of(table), row, 0)),
        _ => cairo::build(builder, table),
    }
}

fn store_values(builder: &Builder, addresses: &[Word]) {
    let cells =
        addresses.iter().flat_map(|&address| (0..WORDS_IN_VALUE).map(move |word| (address, word)));
    for (column, (address, word)) in cells.enumerate() {
        builder.store(column, builder.read(VALUES, address, word));
    }
}

/// A permutation adds 0 to each of its inputs, and then of its outputs. Those pass through an address
/// past the last wire's, so such a row has its value at only one of its two addresses.
fn arithmetic_wires(builder: &Builder, row: Word) -> [Word; 3] {
    let [left, right, result] =
        ["in0", "in1", "out"].map(|wire| builder.read(&format!("qm31_ops_{wire}_address"), row, 0));
    let first = builder.parameter(FIRST_PERMUTATION_ROW);
    let is_output = builder.bits(&[builder.apply(Opcode::Subtract, &[row, first])], 0, 1);
    let moved = builder.apply(Opcode::Select, &[is_output, result, right]);
    let is_arithmetic = builder.apply(Opcode::Less, &[row, first]);
    let [right, result] =
        [right, result].map(|own| builder.apply(Opcode::Select, &[is_arithmetic, own, moved]));
    [left, right, result]
}
