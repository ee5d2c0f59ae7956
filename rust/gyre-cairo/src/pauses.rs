//! Cairo 0's hints, with a chance to pause the VM. It has no other hook between its steps.

use std::any::Any;

use cairo_vm::hint_processor::builtin_hint_processor::builtin_hint_processor_definition::BuiltinHintProcessor;
use cairo_vm::hint_processor::hint_processor_definition::HintProcessorLogic;
use cairo_vm::types::exec_scope::ExecutionScopes;
use cairo_vm::vm::errors::hint_errors::HintError;
use cairo_vm::vm::runners::cairo_runner::ResourceTracker;
use cairo_vm::vm::vm_core::VirtualMachine;

/// They take about 20 MB.
const STEPS_BETWEEN_PAUSES: usize = 1 << 18;

pub struct PausingHints<'a> {
    hints: BuiltinHintProcessor,
    pause: &'a dyn Fn(),
    n_steps: usize,
}

impl<'a> PausingHints<'a> {
    pub fn new(pause: &'a dyn Fn()) -> Self {
        Self { hints: BuiltinHintProcessor::new_empty(), pause, n_steps: 0 }
    }
}

impl HintProcessorLogic for PausingHints<'_> {
    fn execute_hint(
        &mut self,
        vm: &mut VirtualMachine,
        scopes: &mut ExecutionScopes,
        hint: &Box<dyn Any>,
    ) -> Result<(), HintError> {
        self.hints.execute_hint(vm, scopes, hint)
    }
}

impl ResourceTracker for PausingHints<'_> {
    fn consume_step(&mut self) {
        self.n_steps += 1;
        if self.n_steps.is_multiple_of(STEPS_BETWEEN_PAUSES) {
            (self.pause)();
        }
    }
}
