//! Runs a program. The VM's steps are cairo-vm's, and the loop around them is Gyre's: it finds hints
//! by index, hashes for the Pedersen builtin, keeps to limits, and can pause.

mod hints;
mod pedersen;
mod python;

use cairo_program_runner_lib::PROGRAM_OBJECT;
use cairo_vm::types::layout_name::LayoutName;
use cairo_vm::types::program::Program;
use cairo_vm::types::relocatable::Relocatable;
use cairo_vm::vm::errors::memory_errors::MemoryError;
use cairo_vm::vm::errors::vm_errors::VirtualMachineError as VmError;
use cairo_vm::vm::errors::vm_exception::VmException;
use cairo_vm::vm::runners::cairo_runner::CairoRunner;
use gyre_stwo::free_host_bytes;
use stwo_cairo_common::memory::MEMORY_ADDRESS_BOUND;

use self::hints::Hints;
pub use self::hints::Input;
use self::pedersen::Hasher;
use crate::error::out_of_host_memory;
use crate::{Error, Result};

/// They take about 20 MB.
const STEPS_BETWEEN_PAUSES: usize = 1 << 18;
/// A run ends with an error when the host has less free, before the system would kill the process.
const LEAST_FREE_BYTES: usize = 64 << 20;

const CANNOT_RUN: &str = "the program cannot be run";

/// What ends a program that would not end by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The host keeps 32 bytes for each.
    pub steps: usize,
    /// Of the VM's memory. The host keeps 32 bytes for each.
    pub cells: usize,
}

impl Default for Limits {
    /// A Starknet block takes about 20 million steps. No proof has more cells than this.
    fn default() -> Self {
        Self { steps: 1 << 27, cells: MEMORY_ADDRESS_BOUND }
    }
}

#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub layout: LayoutName,
    pub limits: Limits,
    pub pause: &'a dyn Fn(),
}

impl Machine<'_> {
    /// The settings are those that the adapter needs of a run.
    pub fn run(&self, program: &Program, input: Input) -> Result<CairoRunner> {
        let (proof_mode, traces_steps, leaves_unpadded) = (true, true, true);
        let (allows_missing_builtins, skips_finalizing, fills_holes) = (true, false, true);

        let mut runner =
            CairoRunner::new(program, self.layout, None, proof_mode, traces_steps, leaves_unpadded)
                .map_err(failure)?;
        runner.exec_scopes.insert_value(PROGRAM_OBJECT, program.clone());
        let end = runner.initialize(allows_missing_builtins).map_err(failure)?;
        let mut hints = Hints::new(program, input, &mut runner, self.limits).map_err(failure)?;
        self.run_until(end, &mut runner, &mut hints)?;
        let processor = hints.processor();
        runner
            .end_run(leaves_unpadded, skips_finalizing, processor, fills_holes)
            .map_err(failure)?;
        runner.read_return_values(allows_missing_builtins).map_err(failure)?;
        runner.finalize_segments().map_err(failure)?;
        Ok(runner)
    }

    fn run_until(
        &self,
        end: Relocatable,
        runner: &mut CairoRunner,
        hints: &mut Hints,
    ) -> Result<()> {
        let mut hasher = Hasher::of(&runner.vm);
        loop {
            // The step at the end is not one of those that a run reports.
            let n_left = self.limits.steps.saturating_add(1) - runner.vm.get_current_step();
            let n_steps = n_left.min(STEPS_BETWEEN_PAUSES);
            let has_ended = step(n_steps, end, runner, hints, &mut hasher).map_err(|error| {
                match hints.panic_message() {
                    Some(message) => Error::invalid_input(message),
                    None => failure(VmException::from_vm_error(runner, error)),
                }
            })?;
            self.require_room(runner)?;
            if has_ended {
                return hasher
                    .map_or(Ok(()), |hasher| hasher.vouch(&mut runner.vm))
                    .map_err(failure);
            }
            if n_steps == n_left {
                return Err(over_limit(self.limits.steps, "steps", "--max-steps"));
            }
            (self.pause)();
            if is_host_full()? {
                let n_steps = runner.vm.get_current_step();
                return Err(out_of_host_memory(format!(
                    "the run has filled it in {n_steps} steps"
                )));
            }
        }
    }

    fn require_room(&self, runner: &mut CairoRunner) -> Result<()> {
        let segments = &mut runner.vm.segments;
        segments.segment_used_sizes = None;
        let n_cells: usize = segments.compute_effective_sizes().iter().sum();
        // The VM would take these sizes for the final ones.
        segments.segment_used_sizes = None;
        if n_cells > self.limits.cells {
            return Err(over_limit(self.limits.cells, "cells of memory", "--max-cells"));
        }
        Ok(())
    }
}

/// Returns whether the run has ended.
fn step(
    n_steps: usize,
    end: Relocatable,
    runner: &mut CairoRunner,
    hints: &mut Hints,
    hasher: &mut Option<Hasher>,
) -> Result<bool, VmError> {
    for _ in 0..n_steps {
        // A proof shows that the run stays at its end, so that step belongs to the trace.
        let is_last = runner.vm.get_pc() == end;
        hints.execute(runner)?;
        runner.vm.step_instruction()?;
        if is_last {
            return Ok(true);
        }
        if let Some(hasher) = hasher {
            hasher.hash_next(&mut runner.vm)?;
        }
    }
    Ok(false)
}

fn is_host_full() -> Result<bool> {
    Ok(free_host_bytes()? < LEAST_FREE_BYTES)
}

fn over_limit(most: usize, unit: &str, flag: &str) -> Error {
    Error::invalid_input(format!("the run has passed the limit of {most} {unit} ({flag})"))
}

/// Whether the VM refused a step, as against a panic or a limit.
pub fn is_fault_of_program(error: &Error) -> bool {
    error.message.starts_with(CANNOT_RUN)
}

fn failure(error: impl ToString) -> Error {
    let text = error.to_string();
    // The VM wraps this one in errors of many types.
    if text.contains(&MemoryError::VecCapacityExceeded.to_string()) {
        return out_of_host_memory("the run needs more");
    }
    Error::invalid_input(format!("{CANNOT_RUN}: {}", text.trim_end()))
}
