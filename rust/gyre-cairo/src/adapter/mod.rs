//! Turns a finished run of cairo-vm into a prover input, on all cores. The result equals that of
//! upstream's adapter, which copies the memory twice and numbers its values on one thread.

mod segments;
mod steps;
mod values;

use cairo_vm::vm::runners::cairo_runner::CairoRunner;
use segments::Segments;
use stwo_cairo_adapter::{ProverInput, PublicSegmentContext};

use crate::Result;
use crate::memory::invalid_run;
use crate::opcodes::{count_pcs, lists_of};

pub fn adapt(runner: &mut CairoRunner) -> Result<ProverInput> {
    let segments = Segments::of(runner)?;
    let memory = values::number(segments.n_cells(), |addresses| segments.values(addresses))?;
    let trace = segments.runner().get_relocatable_trace().map_err(invalid_run)?;
    let mut state_transitions = steps::sort(trace, &segments, &memory)?;
    Ok(ProverInput {
        pc_count: count_pcs(&lists_of(&mut state_transitions.casm_states_by_opcode)).len(),
        state_transitions,
        memory,
        public_memory_addresses: segments.public_addresses()?,
        builtin_segments: segments.builtins(),
        public_segment_context: PublicSegmentContext::bootloader_context(),
    })
}
