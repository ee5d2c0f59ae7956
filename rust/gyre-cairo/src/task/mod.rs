//! From a user's files to upstream's prover input.
//!
//! A *task* is a program with its input, or a PIE, which is the record of such a run. A program may
//! run *standalone*, and is then what the proof is about. Otherwise a *bootloader* is: a program that
//! runs a list of tasks, and puts each one's hash and output in its own output.

mod arguments;
mod bootloader;
mod contents;
mod list;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use cairo_lang_executable::executable::EntryPointKind::Standalone;
use cairo_program_runner_lib::types::HashFunc;
use cairo_vm::Felt252;
use cairo_vm::types::builtin_name::BuiltinName;
use cairo_vm::types::layout_name::LayoutName;
use cairo_vm::types::program::Program;
use stwo_cairo_adapter::{ProverInput, PublicSegmentContext};
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant;

pub use self::arguments::Arguments;
pub use self::bootloader::Bootloader;
use self::bootloader::Load;
use self::contents::Contents;
use self::list::TaskList;
use crate::adapter::adapt;
use crate::error::{about_file, catching, in_file};
use crate::memory::felt_of;
use crate::traces::n_steps_of;
use crate::vm::{Input, Limits, Machine, is_fault_of_program};
use crate::{Error, ProofFormat, ProverParameters, Result, builtins, public_data};

/// Runs a task with the default settings. `arguments` is a file.
pub fn run(program: &Path, arguments: Option<&Path>) -> Result<ProverInput> {
    let arguments = arguments.map(|path| Arguments::File(path.into()));
    Ok(Task { arguments, ..Task::new(program) }.run()?.input)
}

/// By its name in a list of tasks.
pub fn parse_program_hash_function(name: &str) -> Result<HashFunc, String> {
    HashFunc::try_from(name.to_string()).map_err(|_| {
        format!("the program hash function is pedersen, poseidon or blake, not {name:?}")
    })
}

/// What to run. End a literal with `..Task::new(path)`, since members may be added.
#[derive(Clone, Debug)]
pub struct Task {
    /// A Cairo 0 program, a Cairo 1 executable, a PIE, a list of tasks, or a prover input.
    pub path: PathBuf,
    pub arguments: Option<Arguments>,
    /// Without one, a program runs standalone if it can, and all else under the simple bootloader.
    pub bootloader: Option<Bootloader>,
    /// How a bootloader hashes a task's program, unless a list says otherwise.
    pub program_hash_function: HashFunc,
    /// Without one it is `all_cairo_stwo`, unless a bootloader has to simulate `ec_op`.
    pub layout: Option<LayoutName>,
    pub limits: Limits,
    /// The felt array is only for a program that declares all eleven builtins, as bootloaders do.
    pub needs_all_builtins: bool,
    /// The small preprocessed trace has no table for `ec_op`, which a bootloader then simulates.
    pub lacks_ec_op: bool,
}

/// The files that a task names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TaskFiles {
    pub inputs: Vec<PathBuf>,
    /// A list of tasks may ask for these two. A run writes neither, and returns their contents.
    pub fact_topologies: Option<PathBuf>,
    pub output_preimage: Option<PathBuf>,
}

#[non_exhaustive]
pub struct Run {
    pub input: ProverInput,
    pub output: Vec<Felt252>,
    /// What it ran under.
    pub bootloader: Option<Bootloader>,
    /// The JSON in which a bootloader gives the pages of each task's output.
    pub fact_topologies: Option<Vec<u8>>,
    /// What the privacy bootloader's output is the hash of.
    pub output_preimage: Option<Vec<Felt252>>,
}

impl Run {
    pub fn n_steps(&self) -> usize {
        n_steps_of(&self.input)
    }

    fn of(input: ProverInput) -> Result<Self> {
        let output = public_data::of(&input)?.public_memory.output;
        let output = output.iter().map(|(_, words)| felt_of(words)).collect();
        Ok(Self { input, output, bootloader: None, fact_topologies: None, output_preimage: None })
    }
}

/// How much more memory a run may take before its next pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// A few hundred megabytes at most, or as much again as the run has.
    Bounded,
    /// It is about to read large files.
    Unbounded,
}

impl Task {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            arguments: None,
            bootloader: None,
            program_hash_function: HashFunc::Blake,
            layout: None,
            limits: Limits::default(),
            needs_all_builtins: false,
            lacks_ec_op: false,
        }
    }

    /// Runs it in a way that such a proof can take.
    #[must_use]
    pub fn for_proof(self, params: &ProverParameters, format: &ProofFormat) -> Self {
        Self {
            needs_all_builtins: matches!(format, ProofFormat::CairoSerde),
            lacks_ec_op: params.preprocessed_trace == PreProcessedTraceVariant::CanonicalSmall,
            ..self
        }
    }

    /// It reads only what it takes to find them, and fails only for a list that is wrong.
    pub fn files(&self) -> Result<TaskFiles> {
        let task = self.with_list_first();
        let mut files = TaskList::peek(&task.path)?.map(|list| list.files()).unwrap_or_default();
        files.inputs.push(task.path.clone());
        if let Some(Arguments::File(path)) = &task.arguments {
            files.inputs.push(path.clone());
        }
        if let Some(Bootloader::File(path)) = &task.bootloader {
            files.inputs.push(path.clone());
        }
        Ok(files)
    }

    pub fn run(&self) -> Result<Run> {
        self.run_with_pauses(&|_| {})
    }

    /// It calls `pause` whenever its memory is about to grow. A caller who runs several tasks at once
    /// can hold one back there.
    pub fn run_with_pauses(&self, pause: &dyn Fn(Growth)) -> Result<Run> {
        if self.files()?.inputs.iter().any(|path| contents::is_large(path)) {
            pause(Growth::Unbounded);
        }
        let task = self.with_list_first();
        let layout = self.layout.unwrap_or(LayoutName::all_cairo_stwo);
        let machine = Machine { layout, limits: self.limits, pause: &|| pause(Growth::Bounded) };
        catching(|| task.run_on(machine), |cause| about_file(&task.path, cause))?
    }

    /// Upstream's tools take a bootloader as the program, and its list of tasks as its input.
    fn with_list_first(&self) -> Cow<'_, Self> {
        match &self.arguments {
            Some(Arguments::File(list))
                if self.bootloader.is_none() && bootloader::is_in(&self.path) =>
            {
                let bootloader = Some(Bootloader::File(self.path.clone()));
                Cow::Owned(Self { path: list.clone(), arguments: None, bootloader, ..self.clone() })
            }
            _ => Cow::Borrowed(self),
        }
    }

    fn run_on(&self, machine: Machine) -> Result<Run> {
        let (path, arguments) = (&self.path, self.arguments.as_ref());
        let load = match Contents::read(path)? {
            Contents::ProverInput(input) => return self.adopt(*input).map_err(in_file(path)),
            Contents::List(_) if arguments.is_some() => {
                return Err(about_file(
                    path,
                    "a list has its tasks' arguments, and takes no others",
                ));
            }
            Contents::List(list) => list.load(self.program_hash_function)?,
            Contents::Program { program, is_for_proof: true }
                if self.fits_standalone(program.iter_builtins()) =>
            {
                let text = arguments.map(Arguments::text).transpose()?;
                return standalone(machine, &program, &|| Input::Text(text.clone()))
                    .map_err(in_file(path));
            }
            Contents::Executable(executable)
                if contents::entry_point(&executable, Standalone)
                    .is_some_and(|entry| self.fits_standalone(entry.builtins.iter())) =>
            {
                let runnable = contents::runnable(path, &executable, Standalone, arguments)?;
                let input = || Input::Arguments(runnable.clone());
                return standalone(machine, &runnable.program, &input).map_err(in_file(path));
            }
            other => Load::of_one(other.into_task(path, arguments)?, self.program_hash_function),
        };
        if load.unpacking.is_some() && !matches!(self.bootloader, Some(Bootloader::File(_))) {
            return Err(about_file(
                path,
                "it is for an unpacking or applicative bootloader (--bootloader FILE)",
            ));
        }
        let bootloader = self.bootloader.clone().unwrap_or(Bootloader::Simple);
        let simulating = self.lacks_ec_op.then_some(LayoutName::stwo_no_ecop);
        let machine =
            Machine { layout: self.layout.or(simulating).unwrap_or(machine.layout), ..machine };
        load.run(&bootloader.program()?, machine)
            .map(|run| Run { bootloader: Some(bootloader), ..run })
            .map_err(in_file(path))
    }

    fn fits_standalone<'a>(&self, declared: impl Iterator<Item = &'a BuiltinName>) -> bool {
        self.bootloader.is_none()
            && (!self.needs_all_builtins || declared.count() == builtins::N_BUILTINS)
    }

    fn adopt(&self, input: ProverInput) -> Result<Run> {
        if self.arguments.is_some() || self.bootloader.is_some() {
            let cause = "a prover input has been run already, and takes no arguments or bootloader";
            return Err(Error::invalid_input(cause));
        }
        if self.needs_all_builtins && input.public_segment_context.contains(&false) {
            return Err(Error::invalid_input(
                "the felt array needs a run that declares all eleven builtins: prove its program, \
                 which then runs under a bootloader",
            ));
        }
        Run::of(input)
    }
}

fn standalone(machine: Machine, program: &Program, input: &dyn Fn() -> Input) -> Result<Run> {
    if !program.iter_builtins().any(|name| *name == BuiltinName::output) {
        return Err(Error::invalid_input(
            "stwo-cairo needs a program to declare the output builtin, or a bootloader to run it \
             (--bootloader simple)",
        ));
    }
    run_program(machine, program, input()).map_err(|error| {
        // Stwo's layouts give such a builtin a null pointer, on which a program fails with an obscure
        // message. Under a layout that has it, the run shows its use.
        let declares = program.iter_builtins().any(|name| builtins::UNSUPPORTED.contains(name));
        let used = || {
            let runner =
                Machine { layout: LayoutName::all_cairo, ..machine }.run(program, input()).ok()?;
            let uses = runner.get_execution_resources().ok()?.builtin_instance_counter;
            builtins::UNSUPPORTED.into_iter().find(|name| uses.get(name).is_some_and(|&n| n > 0))
        };
        match (declares && is_fault_of_program(&error)).then(used).flatten() {
            Some(name) => Error::invalid_input(builtins::why_unsupported(name)),
            None => error,
        }
    })
}

fn run_program(machine: Machine, program: &Program, input: Input) -> Result<Run> {
    let mut runner = machine.run(program, input)?;
    (machine.pause)();
    let mut input = adapt(&mut runner)?;
    // Upstream takes every program to declare all eleven, and can prove no other.
    input.public_segment_context =
        PublicSegmentContext::new(&Vec::from_iter(program.iter_builtins().copied()));
    Run::of(input)
}
