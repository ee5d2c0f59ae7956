//! Writes the Pedersen builtin's results before the VM would deduce them. Its hash adds a point
//! for every 4 bits and takes a third of a typical run, and the prover's table has one for every 9.

use std::array;
use std::sync::OnceLock;

use cairo_vm::types::builtin_name::BuiltinName;
use cairo_vm::types::relocatable::{MaybeRelocatable, Relocatable};
use cairo_vm::vm::errors::vm_errors::VirtualMachineError as VmError;
use cairo_vm::vm::runners::builtin_runner::BuiltinRunner;
use cairo_vm::vm::runners::cairo_pie::BuiltinAdditionalData;
use cairo_vm::vm::vm_core::VirtualMachine;
use starknet_curve::curve_params::SHIFT_POINT;
use starknet_types_core::curve::{AffinePoint, ProjectivePoint};
use starknet_types_core::felt::Felt;

use crate::preprocessed::pedersen::{WIDE, WORDS_IN_POINT, projective};

/// Two operands and their hash.
const CELLS_IN_INSTANCE: usize = 3;
const DIGIT_BITS: usize = 9;
const DIGITS_IN_OPERAND: usize = 28;

/// It takes the builtin's instances in order, as programs do. The VM hashes any other itself.
pub struct Hasher {
    next: Relocatable,
    written: Vec<Relocatable>,
}

impl Hasher {
    pub fn of(vm: &VirtualMachine) -> Option<Self> {
        let builtin = vm.get_builtin_runners().iter().find(|builtin| is_pedersen(builtin))?;
        Some(Self { next: (builtin.base() as isize, 0).into(), written: Vec::new() })
    }

    #[inline]
    pub fn hash_next(&mut self, vm: &mut VirtualMachine) -> Result<(), VmError> {
        let cell = |k| Relocatable { offset: self.next.offset + k, ..self.next };
        let Some(MaybeRelocatable::Int(b)) = vm.get_maybe(&cell(1)) else { return Ok(()) };
        let Some(MaybeRelocatable::Int(a)) = vm.get_maybe(&cell(0)) else { return Ok(()) };
        if vm.get_maybe(&cell(2)).is_none() {
            vm.insert_value(cell(2), hash(a, b))?;
            self.written.push(cell(2));
        }
        self.next.offset += CELLS_IN_INSTANCE;
        Ok(())
    }

    /// At the end of a run the VM hashes again whatever it has not been told is right. Telling it
    /// would displace its notes of its own results, so then it does that work.
    pub fn vouch(self, vm: &mut VirtualMachine) -> Result<(), VmError> {
        let nothing = BuiltinAdditionalData::Hash(Vec::new());
        let written = BuiltinAdditionalData::Hash(self.written);
        for builtin in vm.get_builtin_runners_as_mut() {
            if is_pedersen(builtin) && builtin.get_additional_data() == nothing {
                builtin.extend_additional_data(&written).map_err(VmError::RunnerError)?;
            }
        }
        Ok(())
    }
}

fn is_pedersen(builtin: &BuiltinRunner) -> bool {
    builtin.name() == BuiltinName::pedersen
}

struct Points {
    /// One for each value of each digit of each operand.
    summands: Vec<AffinePoint>,
    /// By the lengths of both operands: what the digits past them add, which are zeros, with the
    /// hash's constant term. Many operands are short.
    starts: Vec<[ProjectivePoint; DIGITS_IN_OPERAND + 1]>,
}

fn points() -> &'static Points {
    static POINTS: OnceLock<Points> = OnceLock::new();
    // This uses rayon, whose threads must not do so under a lock that their other tasks may take.
    let words = WIDE.summands();
    POINTS.get_or_init(|| {
        let felt = |words: &[u32]| {
            Felt::from_bytes_le_slice(&Vec::from_iter(words.iter().flat_map(|w| w.to_le_bytes())))
        };
        let summands = Vec::from_iter(words.chunks(WORDS_IN_POINT).map(|point| {
            let (x, y) = point.split_at(WORDS_IN_POINT / 2);
            AffinePoint::new_unchecked(felt(x), felt(y))
        }));
        // The hash adds the shift point once, and each pair of summands subtracts it.
        let shift = projective(&SHIFT_POINT);
        let by_length = |operand: usize, full: ProjectivePoint| {
            let mut sums: [_; DIGITS_IN_OPERAND + 1] = array::from_fn(|_| full.clone());
            for place in (0..DIGITS_IN_OPERAND).rev() {
                sums[place] = sums[place + 1].clone();
                sums[place] += &summands[index_of(operand, place, 0)];
            }
            sums
        };
        let starts = by_length(0, &shift * Felt::from(DIGITS_IN_OPERAND + 1));
        Points { starts: starts.into_iter().map(|start| by_length(1, start)).collect(), summands }
    })
}

fn index_of(operand: usize, place: usize, digit: usize) -> usize {
    ((operand * DIGITS_IN_OPERAND + place) << DIGIT_BITS) + digit
}

fn hash(a: Felt, b: Felt) -> Felt {
    let Points { summands, starts } = points();
    let lengths = [a, b].map(|operand| operand.bits().div_ceil(DIGIT_BITS));
    let mut sum = starts[lengths[0]][lengths[1]].clone();
    for (operand, bytes) in [a.to_bytes_le(), b.to_bytes_le()].iter().enumerate() {
        for place in 0..lengths[operand] {
            let (byte, bit) = (place * DIGIT_BITS / 8, place * DIGIT_BITS % 8);
            let digit = usize::from(u16::from_le_bytes([bytes[byte], bytes[byte + 1]]) >> bit);
            sum += &summands[index_of(operand, place, digit % (1 << DIGIT_BITS))];
        }
    }
    sum.to_affine().expect("nobody knows operands whose hash is at infinity").x()
}

#[cfg(test)]
mod tests {
    use starknet_types_core::hash::{Pedersen, StarkHash};

    use super::*;

    #[test]
    fn the_hash_is_the_librarys() {
        let top_bit = Felt::TWO.pow(251u32);
        let dense = Pedersen::hash(&Felt::ONE, &Felt::TWO);
        let operands = [Felt::ZERO, Felt::ONE, Felt::MAX, top_bit, top_bit - Felt::ONE, dense];
        for (a, b) in operands.into_iter().flat_map(|a| operands.map(|b| (a, b))) {
            assert_eq!(hash(a, b), Pedersen::hash(&a, &b), "{a}, {b}");
        }
    }
}
