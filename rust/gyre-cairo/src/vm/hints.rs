//! Finds the hints of each instruction, and who can run them.

use std::any::Any;
use std::mem;

use cairo_lang_casm::hints::{CoreHint, CoreHintBase, Hint};
use cairo_lang_runner::casm_run::{format_for_debug, format_for_panic, read_felts};
use cairo_lang_runner::{Arg, CairoHintProcessor};
use cairo_program_runner_lib::types::Cairo1Executable;
use cairo_program_runner_lib::{BootloaderHintProcessor, PROGRAM_INPUT, ProgramInput};
use cairo_vm::hint_processor::builtin_hint_processor::builtin_hint_processor_definition::{
    BuiltinHintProcessor, HintProcessorData,
};
use cairo_vm::hint_processor::hint_processor_definition::{
    HintExtension, HintProcessor, HintProcessorLogic,
};
use cairo_vm::types::program::Program;
use cairo_vm::types::relocatable::Relocatable;
use cairo_vm::vm::errors::hint_errors::HintError;
use cairo_vm::vm::errors::vm_errors::VirtualMachineError as VmError;
use cairo_vm::vm::runners::cairo_runner::CairoRunner;

use super::Limits;
use super::python::Interpreter;
use crate::terminal;

/// What a program's hints may read.
pub enum Input {
    /// A Cairo 0 program's `program_input`.
    Text(Option<String>),
    /// One of the bootloaders' input types.
    Tasks(Box<dyn Any>),
    Arguments(Cairo1Executable),
}

type Compiled = Box<dyn Any>;

pub struct Hints {
    /// By the segment and the offset of their instruction. A bootloader adds those of its tasks.
    compiled: Vec<Vec<Vec<Compiled>>>,
    /// StarkWare's hints: Cairo's common library, the bootloaders, and the Cairo 1 task that runs.
    library: BootloaderHintProcessor<'static>,
    /// The common library alone, whose hints are the most frequent.
    common: BuiltinHintProcessor,
    python: Interpreter,
}

impl Hints {
    pub fn new(
        program: &Program,
        input: Input,
        runner: &mut CairoRunner,
        limits: Limits,
    ) -> Result<Self, VmError> {
        let mut library = BootloaderHintProcessor::default();
        let references = &program.shared_program_data.reference_manager;
        let (mut all, given) = match input {
            Input::Text(text) => {
                (runner.get_hint_data(references, &mut library)?, text.map(ProgramInput::Json))
            }
            Input::Tasks(tasks) => {
                (runner.get_hint_data(references, &mut library)?, Some(ProgramInput::Value(tasks)))
            }
            Input::Arguments(executable) => {
                let mut processor = processor_of(executable);
                let all = runner.get_hint_data(references, &mut processor)?;
                library.spawn_subtask(Some(processor));
                (all, None)
            }
        };
        if let Some(given) = given {
            runner.exec_scopes.insert_value(PROGRAM_INPUT, given);
        }
        let (common, python) = (BuiltinHintProcessor::new_empty(), Interpreter::new(limits.steps));
        let mut hints = Self { compiled: Vec::new(), library, common, python };
        for (&pc, &(first, count)) in &program.shared_program_data.hints_collection.hints_ranges {
            let own = all[first..][..count.get()].iter_mut();
            *hints.place(pc) = own.map(|hint| mem::replace(hint, Box::new(()))).collect();
        }
        Ok(hints)
    }

    pub fn processor(&mut self) -> &mut dyn HintProcessor {
        &mut self.library
    }

    fn place(&mut self, pc: Relocatable) -> &mut Vec<Compiled> {
        fn grown<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
            list.resize_with(list.len().max(index + 1), T::default);
            &mut list[index]
        }
        grown(grown(&mut self.compiled, pc.segment_index.unsigned_abs()), pc.offset)
    }

    /// Those of the instruction that is next.
    #[inline]
    pub fn execute(&mut self, runner: &mut CairoRunner) -> Result<(), VmError> {
        let pc = runner.vm.get_pc();
        let segment = self.compiled.get(pc.segment_index as usize);
        match segment.and_then(|segment| segment.get(pc.offset)) {
            Some(due) if !due.is_empty() => self.execute_at(pc, runner),
            _ => Ok(()),
        }
    }

    fn execute_at(&mut self, pc: Relocatable, runner: &mut CairoRunner) -> Result<(), VmError> {
        let due = mem::take(self.place(pc));
        for (index, hint) in due.iter().enumerate() {
            let added = self.execute_one(hint, runner);
            for (at, hints) in added.map_err(|error| VmError::Hint(Box::new((index, error))))? {
                *self.place(at) = hints;
            }
        }
        *self.place(pc) = due;
        Ok(())
    }

    fn execute_one(
        &mut self,
        hint: &Compiled,
        CairoRunner { vm, exec_scopes: scopes, .. }: &mut CairoRunner,
    ) -> Result<HintExtension, HintError> {
        // The library would write this to standard output, which has the results.
        if let Some(Hint::Core(CoreHintBase::Core(CoreHint::DebugPrint { start, end }))) =
            hint.downcast_ref()
        {
            terminal::say(format_for_debug(read_felts(vm, start, end)?.into_iter()).trim_end());
            return Ok(HintExtension::new());
        }
        let Some(text) = hint.downcast_ref::<HintProcessorData>() else {
            return self.library.execute_hint_extensive(vm, scopes, hint);
        };
        let is_unknown = |outcome: &Result<_, _>| matches!(outcome, Err(HintError::UnknownHint(_)));
        let mut outcome = self.common.execute_hint_extensive(vm, scopes, hint);
        if is_unknown(&outcome) && !self.python.is_programs_own(&text.code, scopes) {
            outcome = self.library.execute_hint_extensive(vm, scopes, hint);
        }
        if !is_unknown(&outcome) {
            return outcome;
        }
        self.python.execute(text, vm, scopes).map(|()| HintExtension::new())
    }

    /// For a run that has failed. An executable marks its panic's data just before that.
    pub fn panic_message(&self) -> Option<String> {
        /// What the compiler's wrapper of `main` panics with.
        const MISFITS: [(&str, &str); 2] = [
            ("Failed to deserialize param", "too few, or has one out of range"),
            ("Input too long for params", "too many"),
        ];
        let processor = self.library.subtask_cairo1_hint_processor_stack.last()?.as_ref()?;
        let text = format_for_panic(processor.markers.last()?.iter().copied());
        let data = text.trim_start_matches("Panicked with ").trim_end_matches('.');
        let n_given = match &processor.user_args[0][0] {
            Arg::Array(values) => values.len(),
            Arg::Value(_) => 1,
        };
        let plural = if n_given == 1 { "" } else { "s" };
        Some(match MISFITS.iter().find(|(words, _)| data.contains(words)) {
            Some((_, cause)) => format!(
                "the program was given {n_given} argument{plural}, which is {cause}: {data}"
            ),
            None => format!("the program panicked with {data}"),
        })
    }
}

fn processor_of(executable: Cairo1Executable) -> CairoHintProcessor<'static> {
    CairoHintProcessor {
        runner: None,
        user_args: vec![vec![Arg::Array(executable.user_args)]],
        string_to_hint: executable.string_to_hint,
        starknet_state: Default::default(),
        run_resources: Default::default(),
        syscalls_used_resources: Default::default(),
        no_temporary_segments: false,
        markers: Vec::new(),
        panic_traceback: Vec::new(),
    }
}
