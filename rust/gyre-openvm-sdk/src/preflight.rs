//! Executes one segment on one core, and records all that its traces are written from.
//! `VirtualMachine::execute_preflight` would tie up a lane, which it only reads some widths from.

use openvm_circuit::arch::execution_mode::{PreflightCtx, Segment};
use openvm_circuit::arch::interpreter_preflight::PreflightInterpretedInstance;
use openvm_circuit::arch::{ExecutionState, VmExecState, VmState};
use openvm_circuit::system::SystemRecords;
use openvm_circuit::system::memory::online::{GuestMemory, TracingMemory};

use crate::guest::Guest;
use crate::keys::Executor;
use crate::memory::{MAIN_SPACE, State, main_bytes, resized, size_with};
use crate::{Arena, F, Result, fault};

pub struct Records {
    /// It has all that is not zero, and all that the segment touches.
    pub memory_before: GuestMemory,
    pub system: SystemRecords<F>,
    pub arenas: Vec<Arena>,
    /// Only of the last segment.
    pub final_memory: Option<GuestMemory>,
}

pub struct Preflight<'a> {
    guest: &'a Guest,
    interpreter: PreflightInterpretedInstance<F, Executor>,
}

impl<'a> Preflight<'a> {
    pub fn new(guest: &'a Guest) -> Result<Self> {
        let (executors, airs) = (guest.keys.executors.clone(), guest.airs_of_executors.clone());
        let interpreter =
            PreflightInterpretedInstance::new(&guest.executable.program, executors, airs);
        Ok(Self { guest, interpreter: interpreter.map_err(fault)? })
    }

    #[tracing::instrument(name = "preflight", skip_all)]
    pub fn run(mut self, segment: &Segment, before: State) -> Result<Records> {
        let keys = &self.guest.keys;
        let heights = segment.trace_heights.iter().map(|&height| height as usize);
        let widths = keys.segment_key.per_air.iter().map(|air| air.vk.params.width.main_width());
        let arenas = PreflightCtx::new_with_capacity(
            &Vec::from_iter(heights.zip(widths)),
            Some(segment.num_insns),
        );

        let n_whole_bytes = keys.system().memory_config.addr_spaces[MAIN_SPACE].num_cells;
        let memory = TracingMemory::from_image(resized(&before.memory, n_whole_bytes));
        let from_state = ExecutionState::new(before.pc(), memory.timestamp());
        let traced = VmState::new(before.pc(), memory, before.streams, before.rng);
        let mut after = VmExecState::new(traced, arenas);
        self.interpreter.execute_from_state(&mut after).map_err(fault)?;

        let VmExecState { vm_state: mut state, ctx, exit_code } = after;
        let system = SystemRecords {
            from_state,
            to_state: ExecutionState::new(state.pc(), state.memory.timestamp()),
            exit_code: exit_code.map_err(fault)?,
            filtered_exec_frequencies: self.interpreter.filtered_execution_frequencies(),
            touched_memory: state.memory.finalize(),
        };
        // They are in the order of their addresses.
        let last_touched =
            system.touched_memory.iter().rfind(|((space, _), _)| *space as usize == MAIN_SPACE);
        let n_bytes = size_with(last_touched.map_or(0, |&((_, address), _)| address as usize))
            .min(n_whole_bytes);
        let is_enough = n_bytes <= main_bytes(&before.memory);
        let memory_before =
            if is_enough { before.memory } else { resized(&before.memory, n_bytes) };
        let final_memory = system.exit_code.map(|_| state.memory.data);
        Ok(Records { memory_before, system, arenas: ctx.arenas, final_memory })
    }
}
