//! Runs a Cairo 0 program. The VM's steps are cairo-vm's, and the loop around them is Gyre's: it
//! finds hints by index, hashes for the Pedersen builtin, and can pause.

mod pedersen;

use std::any::Any;

use cairo_vm::hint_processor::builtin_hint_processor::builtin_hint_processor_definition::BuiltinHintProcessor;
use cairo_vm::hint_processor::hint_processor_definition::HintProcessorLogic;
use cairo_vm::serde::deserialize_program::{
    HintParams, deserialize_program_json, parse_program_json,
};
use cairo_vm::types::layout_name::LayoutName;
use cairo_vm::types::program::Program;
use cairo_vm::types::relocatable::Relocatable;
use cairo_vm::vm::errors::vm_errors::VirtualMachineError as VmError;
use cairo_vm::vm::errors::vm_exception::VmException;
use cairo_vm::vm::runners::cairo_runner::CairoRunner;

use self::pedersen::Hasher;

/// They take about 20 MB.
const STEPS_BETWEEN_PAUSES: usize = 1 << 18;

/// The settings are those that the adapter needs of a run.
pub fn run(
    json: &str,
    input: Option<String>,
    layout: LayoutName,
    pause: &dyn Fn(),
) -> anyhow::Result<CairoRunner> {
    let (proof_mode, traces_steps, leaves_trace_unpadded) = (true, true, true);
    let (allows_missing_builtins, skips_finalizing, fills_holes) = (true, false, true);

    let json = deserialize_program_json(json.as_bytes())?;
    let listed_hints = json.hints.clone();
    let program = parse_program_json(json, Some("main"))?;
    let mut runner =
        CairoRunner::new(&program, layout, None, proof_mode, traces_steps, leaves_trace_unpadded)?;
    if let Some(input) = input {
        runner.exec_scopes.insert_value("program_input", input);
    }
    let end = runner.initialize(allows_missing_builtins)?;

    let mut hints = Hints::compile(&program, listed_hints)?;
    run_until(end, &mut runner, &mut hints, pause)
        .map_err(|error| VmException::from_vm_error(&runner, error))?;
    // A proof shows that the run stays at its end, so that step belongs to the trace.
    hints.execute(&mut runner)?;
    runner.vm.step_instruction()?;
    runner.end_run(leaves_trace_unpadded, skips_finalizing, &mut hints.processor, fills_holes)?;
    runner.read_return_values(allows_missing_builtins)?;
    runner.finalize_segments()?;
    Ok(runner)
}

fn run_until(
    end: Relocatable,
    runner: &mut CairoRunner,
    hints: &mut Hints,
    pause: &dyn Fn(),
) -> Result<(), VmError> {
    let mut hasher = Hasher::of(&runner.vm);
    while runner.vm.get_pc() != end {
        hints.execute(runner)?;
        runner.vm.step_instruction()?;
        if let Some(hasher) = &mut hasher {
            hasher.hash_next(&mut runner.vm)?;
        }
        if runner.vm.get_current_step().is_multiple_of(STEPS_BETWEEN_PAUSES) {
            pause();
        }
    }
    hasher.map_or(Ok(()), |hasher| hasher.vouch(&mut runner.vm))
}

struct Hints {
    processor: BuiltinHintProcessor,
    /// By the offset of their instruction in the program's segment, which is the first.
    compiled: Vec<Vec<Box<dyn Any>>>,
}

impl Hints {
    fn compile(
        program: &Program,
        listed: impl IntoIterator<Item = (usize, Vec<HintParams>)>,
    ) -> Result<Self, VmError> {
        let processor = BuiltinHintProcessor::new_empty();
        let compile = |hint: &HintParams| {
            processor.compile_hint(
                &hint.code,
                &hint.flow_tracking_data.ap_tracking,
                &hint.flow_tracking_data.reference_ids,
                &program.shared_program_data.reference_manager,
                &hint.accessible_scopes,
                program.constants.clone(),
            )
        };
        let mut compiled = Vec::from_iter((0..program.data_len()).map(|_| Vec::new()));
        for (offset, hints) in listed {
            for hint in &hints {
                compiled[offset].push(compile(hint)?);
            }
        }
        Ok(Self { processor, compiled })
    }

    fn execute(&mut self, runner: &mut CairoRunner) -> Result<(), VmError> {
        let pc = runner.vm.get_pc();
        let due = self.compiled.get(pc.offset).filter(|_| pc.segment_index == 0);
        for (index, hint) in due.into_iter().flatten().enumerate() {
            self.processor
                .execute_hint(&mut runner.vm, &mut runner.exec_scopes, hint)
                .map_err(|error| VmError::Hint(Box::new((index, error))))?;
        }
        Ok(())
    }
}
