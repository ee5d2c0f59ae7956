//! What a proof tells its verifier of a run: the program, the builtins' segments and the output.

use cairo_air::air::{
    MemorySmallValue, PublicData, PublicMemory, PublicSegmentRanges, SegmentRange,
};
use stwo_cairo_adapter::ProverInput;
use stwo_cairo_adapter::memory::Memory;

use crate::memory::{Value, id_at, invalid_run, narrowed, value_at, widened};
use crate::{Error, Result, builtins};

pub fn of(input: &ProverInput) -> Result<PublicData> {
    let (memory, transitions) = (&input.memory, &input.state_transitions);
    let (initial_state, final_state) = (transitions.initial_state, transitions.final_state);
    let section = |addresses: std::ops::Range<u32>| -> Result<Vec<(u32, Value)>> {
        addresses.map(|at| Ok((id_at(memory, at)?, value_at(memory, at)?))).collect()
    };
    let public_segments = segments_of(input)?;
    builtins::require_supported(&public_segments).map_err(Error::invalid_input)?;

    // The frame that main returns to lies between the program and main's arguments.
    let (initial_ap, output) = (initial_state.ap.0, public_segments.output);
    let program_end = initial_ap.saturating_sub(2);
    let safe_call_ids = match section(program_end..initial_ap)?[..] {
        [(fp_id, fp), (pc_id, pc)] if [fp, pc] == [initial_ap.into(), 0].map(widened) => {
            [fp_id, pc_id]
        }
        _ => return Err(invalid_run("it does not begin as a run in proof mode does")),
    };
    let public_memory = PublicMemory {
        program: section(initial_state.pc.0..program_end)?,
        safe_call_ids,
        public_segments,
        output: section(output.start_ptr.value..output.stop_ptr.value)?,
    };
    Ok(PublicData { public_memory, initial_state, final_state })
}

/// Main takes the start of each declared builtin's segment, and returns its end.
fn segments_of(input: &ProverInput) -> Result<PublicSegmentRanges> {
    let (is_declared, transitions) = (*input.public_segment_context, &input.state_transitions);
    let n_declared = is_declared.iter().filter(|&&declared| declared).count() as u32;
    let first_start = transitions.initial_state.ap.0;
    let first_stop = transitions.final_state.ap.0.wrapping_sub(n_declared);
    let mut ranges = [None; 11];
    let declared = ranges.iter_mut().zip(is_declared).filter(|(_, declared)| *declared);
    for (place, (range, _)) in (0..).zip(declared) {
        let [start_ptr, stop_ptr] = [first_start, first_stop]
            .map(|first| pointer_at(&input.memory, first.wrapping_add(place)));
        *range = Some(SegmentRange { start_ptr: start_ptr?, stop_ptr: stop_ptr? });
    }
    let [output, pedersen, range_check_128, ecdsa, bitwise, ec_op, keccak, poseidon, rest @ ..] =
        ranges;
    let [range_check_96, add_mod, mul_mod] = rest;
    Ok(PublicSegmentRanges {
        output: output.ok_or_else(|| invalid_run("it does not declare the output builtin"))?,
        pedersen,
        range_check_128,
        ecdsa,
        bitwise,
        ec_op,
        keccak,
        poseidon,
        range_check_96,
        add_mod,
        mul_mod,
    })
}

fn pointer_at(memory: &Memory, address: u32) -> Result<MemorySmallValue> {
    let value = narrowed(&value_at(memory, address)?, u32::BITS)
        .ok_or_else(|| invalid_run(format!("address {address} holds no pointer")))?;
    Ok(MemorySmallValue { id: id_at(memory, address)?, value: value as u32 })
}
