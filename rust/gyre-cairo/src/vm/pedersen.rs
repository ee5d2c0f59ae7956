//! Writes the Pedersen builtin's results before the VM would deduce them. Its hash adds 126 points,
//! and takes a third of a typical run. The prover's table of points allows 56.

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

use crate::preprocessed::pedersen::{WIDE, WORDS_IN_POINT};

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

/// A summand for each value of each digit, and the point to add them to.
struct Points {
    start: ProjectivePoint,
    summands: Vec<AffinePoint>,
}

fn points() -> &'static Points {
    static POINTS: OnceLock<Points> = OnceLock::new();
    // This uses rayon, whose threads must not do so under a lock that their other tasks may take.
    let words = WIDE.summands();
    POINTS.get_or_init(|| {
        let felt = |words: &[u32]| {
            Felt::from_bytes_le_slice(&Vec::from_iter(words.iter().flat_map(|w| w.to_le_bytes())))
        };
        let summands = words.chunks(WORDS_IN_POINT).map(|point| {
            let (x, y) = point.split_at(WORDS_IN_POINT / 2);
            AffinePoint::new_unchecked(felt(x), felt(y))
        });
        // The hash adds the shift point once, and each pair of summands subtracts it.
        let shift = ProjectivePoint::new_unchecked(SHIFT_POINT.x(), SHIFT_POINT.y(), Felt::ONE);
        Points { start: &shift * Felt::from(DIGITS_IN_OPERAND + 1), summands: summands.collect() }
    })
}

fn hash(a: Felt, b: Felt) -> Felt {
    let Points { start, summands } = points();
    let digits = [a, b].into_iter().flat_map(|operand| {
        let bytes = operand.to_bytes_le();
        (0..DIGITS_IN_OPERAND).map(move |place| {
            let (byte, bit) = (place * DIGIT_BITS / 8, place * DIGIT_BITS % 8);
            usize::from(u16::from_le_bytes([bytes[byte], bytes[byte + 1]]) >> bit)
                % (1 << DIGIT_BITS)
        })
    });
    let mut sum = start.clone();
    for (list, digit) in summands.chunks(1 << DIGIT_BITS).zip(digits) {
        sum += &list[digit];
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
