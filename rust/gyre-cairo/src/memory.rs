//! Reads the memory of a prover input, whose addresses and ids are untrusted.

use cairo_vm::Felt252;
use stwo_cairo_adapter::memory::{Memory, u128_to_4_limbs};
use stwo_cairo_common::memory::LARGE_MEMORY_VALUE_ID_BASE as FIRST_BIG_ID;

use crate::{Error, Result};

/// The lowest word comes first.
pub type Value = [u32; 8];

#[cold]
pub fn invalid_run(cause: impl std::fmt::Display) -> Error {
    Error::invalid_input(format!("the run is not valid: {cause}"))
}

#[inline]
pub fn id_at(memory: &Memory, address: u32) -> Result<u32> {
    let id = memory.address_to_id.get(address as usize);
    id.map(|id| id.0).ok_or_else(|| invalid_run(format!("address {address} is past its memory")))
}

#[inline]
pub fn value_at(memory: &Memory, address: u32) -> Result<Value> {
    let id = id_at(memory, address)?;
    let value = match id.checked_sub(FIRST_BIG_ID) {
        Some(index) => memory.f252_values.get(index as usize).copied(),
        None => memory.small_values.get(id as usize).map(|&small| widened(small)),
    };
    value.ok_or_else(|| invalid_run(format!("address {address} has no value")))
}

#[inline]
pub fn widened(value: u128) -> Value {
    let [a, b, c, d] = u128_to_4_limbs(value);
    [a, b, c, d, 0, 0, 0, 0]
}

#[inline]
pub fn value_of(felt: &Felt252) -> Value {
    let digits = felt.to_le_digits();
    std::array::from_fn(|i| (digits[i / 2] >> (i % 2 * 32)) as u32)
}

pub fn felt_of(value: &Value) -> Felt252 {
    Felt252::from_bytes_le_slice(value.map(u32::to_le_bytes).as_flattened())
}

/// Nothing if it has over `n_bits` bits, which are fewer than 128.
#[inline]
pub fn narrowed(value: &Value, n_bits: u32) -> Option<u128> {
    let low = value[..4].iter().rev().fold(0, |high, &word| high << 32 | u128::from(word));
    (value[4..] == [0; 4] && low >> n_bits == 0).then_some(low)
}

#[inline]
pub fn instruction_at(memory: &Memory, pc: u32) -> Result<u128> {
    /// Three offsets, fifteen flags and an extension of two bits.
    const INSTRUCTION_BITS: u32 = 65;
    narrowed(&value_at(memory, pc)?, INSTRUCTION_BITS)
        .ok_or_else(|| invalid_run(format!("address {pc} holds no instruction")))
}
