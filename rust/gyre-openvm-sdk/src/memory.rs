//! A guest has 512 MiB of memory, and mostly uses a few at the bottom. Copies, uploads and hashes
//! take only those: the zeros above them change no Merkle root.

use openvm_circuit::arch::VmState;
use openvm_circuit::arch::instructions::riscv::RV32_MEMORY_AS;
use openvm_circuit::system::memory::AddressMap;
use openvm_circuit::system::memory::online::{GuestMemory, LinearMemory};
use rayon::prelude::*;

use crate::F;

pub type State = VmState<F, GuestMemory>;

/// The address space of the stack, the data and the heap. Its cells are bytes.
pub const MAIN_SPACE: usize = RV32_MEMORY_AS as usize;

const BLOCK_BYTES: usize = 64 << 10;

pub fn main_bytes(memory: &GuestMemory) -> usize {
    memory.memory.mem[MAIN_SPACE].size()
}

/// A size for the main space that has all its bytes but zeros.
pub fn used_bytes(memory: &GuestMemory) -> usize {
    let blocks = memory.memory.mem[MAIN_SPACE].as_slice().par_chunks(BLOCK_BYTES);
    let last = blocks.position_last(|block| block.iter().fold(0, |any, byte| any | byte) != 0);
    size_with(last.unwrap_or(0) * BLOCK_BYTES).min(main_bytes(memory))
}

/// A size that has the address, and that a Merkle tree can have.
pub fn size_with(address: usize) -> usize {
    (address + 1).max(BLOCK_BYTES).next_power_of_two()
}

/// A copy whose main space is cut off, or goes on with zeros.
pub fn resized(memory: &GuestMemory, n_bytes: usize) -> GuestMemory {
    let mut spaces = memory.memory.config.clone();
    spaces[MAIN_SPACE].num_cells = n_bytes;
    let mut copy: AddressMap = AddressMap::new(spaces);
    for (to, from) in copy.mem.iter_mut().zip(&memory.memory.mem) {
        let n_copied = to.size().min(from.size());
        to.as_mut_slice()[..n_copied].copy_from_slice(&from.as_slice()[..n_copied]);
    }
    GuestMemory::new(copy)
}

pub fn resized_state(state: &State, n_bytes: usize) -> State {
    let memory = resized(&state.memory, n_bytes);
    let mut copy = State::new_with_defaults(state.pc(), memory, state.streams.clone(), 0);
    copy.rng = state.rng.clone();
    copy
}
