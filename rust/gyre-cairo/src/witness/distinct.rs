//! The rows of the tables that list each distinct input once, in order, followed by its count.

use rayon::prelude::*;
use stwo_cairo_adapter::decode::deconstruct_instruction;
use stwo_cairo_adapter::memory::{EncodedMemoryValueId, Memory};
use stwo_cairo_common::prover_types::cpu::CasmState;

use crate::Result;
use crate::memory::instruction_at;
use crate::opcodes::count_pcs;
use crate::tables::padded_height;

/// The instructions that the opcodes' rows decode, those of their padding included.
pub fn instructions(lists: &[&mut Vec<CasmState>], memory: &Memory) -> Result<Vec<u32>> {
    let mut counts = count_pcs(lists);
    for list in lists.iter().filter(|list| !list.is_empty()) {
        *counts.entry(list[0].pc.0).or_default() += padded_height(list.len()) - list.len();
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable();
    let mut words = Vec::new();
    for (pc, count) in counts {
        let (offsets, flags, extension) = deconstruct_instruction(instruction_at(memory, pc)?);
        words.push(pc);
        words.extend(offsets.iter().chain(&flags).chain([&extension]).map(|part| part.0));
        words.push(count as u32);
    }
    Ok(words)
}

/// The instances of a hash builtin, each as the ids of its cells.
pub fn instances(segment: &[EncodedMemoryValueId], n_cells: usize) -> Vec<u32> {
    let ids = Vec::from_iter(segment.iter().map(|id| id.0));
    let mut instances = Vec::from_iter(ids.chunks(n_cells));
    instances.par_sort_unstable();
    let runs = instances.chunk_by(|a, b| a == b);
    runs.flat_map(|run| run[0].iter().copied().chain([run.len() as u32])).collect()
}
