//! Cairo's builtins: which of them a program declares, and which cannot be proved.

use cairo_air::air::{PublicSegmentRanges, SegmentRange};
use cairo_vm::types::builtin_name::BuiltinName;
use stwo_cairo_common::builtins as cells;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;

/// Each builtin that has a table, with that table's name and the cells of one instance.
const TABLES: [(BuiltinName, &str, usize); 8] = [
    (BuiltinName::add_mod, "add_mod_builtin", cells::ADD_MOD_BUILTIN_MEMORY_CELLS),
    (BuiltinName::bitwise, "bitwise_builtin", cells::BITWISE_BUILTIN_MEMORY_CELLS),
    (BuiltinName::ec_op, "ec_op_builtin", cells::EC_OP_BUILTIN_MEMORY_CELLS),
    (BuiltinName::mul_mod, "mul_mod_builtin", cells::MUL_MOD_BUILTIN_MEMORY_CELLS),
    (BuiltinName::pedersen, "pedersen_builtin", cells::PEDERSEN_BUILTIN_MEMORY_CELLS),
    (BuiltinName::poseidon, "poseidon_builtin", cells::POSEIDON_BUILTIN_MEMORY_CELLS),
    (BuiltinName::range_check, "range_check_builtin", cells::RANGE_CHECK_BUILTIN_MEMORY_CELLS),
    (
        BuiltinName::range_check96,
        "range_check96_builtin",
        cells::RANGE_CHECK_96_BUILTIN_MEMORY_CELLS,
    ),
];

pub const N_BUILTINS: usize = 11;

/// Stwo has no table for these. A program may declare them, but not use them.
pub const UNSUPPORTED: [BuiltinName; 2] = [BuiltinName::ecdsa, BuiltinName::keccak];

pub fn cells_in_instance(builtin: BuiltinName) -> Option<usize> {
    TABLES.iter().find(|(name, ..)| *name == builtin).map(|&(.., n_cells)| n_cells)
}

/// The builtins' tables under a preprocessed trace, each with the cells of one instance.
pub fn tables(variant: Variant) -> [(&'static str, usize); 8] {
    TABLES.map(|(name, table, n_cells)| match (name, variant) {
        (BuiltinName::pedersen, Variant::CanonicalSmall) => {
            ("pedersen_builtin_narrow_windows", n_cells)
        }
        _ => (table, n_cells),
    })
}

pub fn why_unsupported(builtin: BuiltinName) -> String {
    format!(
        "the program uses the {} builtin, which stwo-cairo has no table for. A bootloader can \
         simulate it (--bootloader simple)",
        builtin.to_str()
    )
}

/// The builtins that the program declares, each with its segment of memory.
pub fn segments(ranges: &PublicSegmentRanges) -> impl Iterator<Item = (BuiltinName, SegmentRange)> {
    let all = [
        (BuiltinName::output, Some(ranges.output)),
        (BuiltinName::pedersen, ranges.pedersen),
        (BuiltinName::range_check, ranges.range_check_128),
        (BuiltinName::ecdsa, ranges.ecdsa),
        (BuiltinName::bitwise, ranges.bitwise),
        (BuiltinName::ec_op, ranges.ec_op),
        (BuiltinName::keccak, ranges.keccak),
        (BuiltinName::poseidon, ranges.poseidon),
        (BuiltinName::range_check96, ranges.range_check_96),
        (BuiltinName::add_mod, ranges.add_mod),
        (BuiltinName::mul_mod, ranges.mul_mod),
    ];
    all.into_iter().filter_map(|(name, range)| Some((name, range?)))
}

pub fn require_supported(ranges: &PublicSegmentRanges) -> Result<(), String> {
    segments(ranges)
        .find(|(name, range)| UNSUPPORTED.contains(name) && !range.is_empty())
        .map_or(Ok(()), |(name, _)| Err(why_unsupported(name)))
}
