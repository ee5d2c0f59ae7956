//! The guest stirs a table in memory at pseudo-random places, and reveals a checksum.

use anyhow::Result;
use openvm_instructions::exe::VmExe;
use openvm_instructions::program::Program;
use openvm_rv32im_transpiler::{
    Rv32ITranspilerExtension, Rv32IoTranspilerExtension, Rv32MTranspilerExtension,
};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;
use openvm_transpiler::transpiler::Transpiler;

use crate::assembly::{
    Register, ZERO, add, addi, bne, li, lw, mul, reveal, slli, sltu, srli, sw, terminate, xor,
};

const MULTIPLIER: u32 = 0x2c92_77b5;
const INCREMENT: i32 = 1013;
const LOG_TABLE_WORDS: u8 = 12;

fn machine_code(n_loops: u32) -> Vec<u32> {
    let [left, multiplier, state, address, entry, sum, carry] =
        [5, 6, 7, 8, 9, 10, 11].map(Register);
    let body = [
        mul(state, state, multiplier),
        addi(state, state, INCREMENT),
        srli(address, state, 32 - LOG_TABLE_WORDS),
        slli(address, address, 2),
        lw(entry, address),
        xor(entry, entry, state),
        sw(entry, address),
        add(sum, sum, entry),
        sltu(carry, sum, entry),
        add(sum, sum, carry),
        addi(left, left, -1),
    ];
    let ending = [bne(left, ZERO, -(size_of_val(&body) as i32)), reveal(sum), terminate()];
    [li(left, n_loops).as_slice(), &li(multiplier, MULTIPLIER), &body, &ending].concat()
}

pub fn executable(n_loops: u32) -> Result<VmExe<F>> {
    let instructions = Transpiler::new()
        .with_extension(Rv32ITranspilerExtension)
        .with_extension(Rv32MTranspilerExtension)
        .with_extension(Rv32IoTranspilerExtension)
        .transpile(&machine_code(n_loops))?;
    Ok(VmExe::new(Program::new_without_debug_infos_with_option(&instructions, 0)))
}

/// What the guest should reveal, worked out without the zkVM.
pub fn checksum(n_loops: u32) -> u32 {
    let mut table = vec![0_u32; 1 << LOG_TABLE_WORDS];
    let (mut state, mut sum) = (0_u32, 0_u32);
    for _ in 0..n_loops {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add_signed(INCREMENT);
        let entry = &mut table[(state >> (32 - LOG_TABLE_WORDS)) as usize];
        *entry ^= state;
        let (low, carry) = sum.overflowing_add(*entry);
        sum = low + u32::from(carry);
    }
    sum
}
