//! Cairo's builtins: which of them a program declares, and which cannot be proved.

use cairo_air::air::{PublicSegmentRanges, SegmentRange};
use cairo_vm::types::builtin_name::BuiltinName;

/// Stwo has no table for these. A program may declare them, but not use them.
pub const UNSUPPORTED: [BuiltinName; 2] = [BuiltinName::ecdsa, BuiltinName::keccak];

pub fn why_unsupported(builtin: BuiltinName) -> String {
    format!("the program uses the {} builtin, which stwo-cairo cannot prove", builtin.to_str())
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
