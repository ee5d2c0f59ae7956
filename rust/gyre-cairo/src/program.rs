//! From a user's file to upstream's prover input.

use std::path::Path;

use cairo_vm::types::builtin_name::BuiltinName;
use cairo_vm::types::layout_name::LayoutName;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stwo_cairo_adapter::{ProverInput, PublicSegmentContext};

use crate::adapter::adapt;
use crate::error::{about_file, catching};
use crate::{Result, builtins, executable, files, vm};

/// The prover input of a Starknet block takes gigabytes.
const MOST_PROGRAM_BYTES: u64 = 32 << 30;
const MOST_ARGUMENT_BYTES: u64 = 4 << 30;
const LARGE_FILE_BYTES: u64 = 64 << 20;

/// What tells the three kinds of file apart.
#[derive(Deserialize)]
#[serde(expecting = "a compiled Cairo program or a prover input")]
struct Outline {
    state_transitions: Option<IgnoredAny>,
    entrypoints: Option<Vec<EntryPoint>>,
    builtins: Option<Vec<BuiltinName>>,
}

#[derive(Deserialize)]
struct EntryPoint {
    kind: String,
    builtins: Vec<BuiltinName>,
}

/// Runs a Cairo 0 program that was compiled for proof mode, or a Cairo 1 executable. A prover input
/// is read as it is. `arguments` is as upstream's `--program_arguments_file`.
pub fn run(program: &Path, arguments: Option<&Path>) -> Result<ProverInput> {
    run_with_pauses(program, arguments, &|_| {})
}

/// How much more memory a run may take before its next pause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// A few hundred megabytes at most, or as much again as the run has.
    Bounded,
    /// It is about to read a large file, or to run a Cairo 1 executable.
    Unbounded,
}

/// As [`run`], but it calls `pause` whenever its memory is about to grow. A caller who runs several
/// programs at once can hold one back there.
pub fn run_with_pauses(
    program: &Path,
    arguments: Option<&Path>,
    pause: &dyn Fn(Growth),
) -> Result<ProverInput> {
    let fail = |cause: &str| about_file(program, cause);
    let is_large = |path: &Path| path.metadata().is_ok_and(|file| file.len() > LARGE_FILE_BYTES);
    if is_large(program) || arguments.is_some_and(is_large) {
        pause(Growth::Unbounded);
    }
    let text = files::read_text(program, MOST_PROGRAM_BYTES)?;
    let outline = serde_json::from_str(&text).map_err(|error| {
        fail(&format!("it is not the JSON of a compiled program or a prover input: {error}"))
    })?;
    let (is_executable, declared) = match outline {
        Outline { state_transitions: Some(_), .. } if arguments.is_some() => {
            return Err(fail("a prover input has been run already, and takes no arguments"));
        }
        Outline { state_transitions: Some(_), .. } => {
            return serde_json::from_str(&text).map_err(|error| about_file(program, error));
        }
        Outline { entrypoints: Some(entries), .. } => {
            let entry = entries.into_iter().find(|entry| entry.kind == "Standalone");
            let entry =
                entry.ok_or_else(|| fail("the executable has no standalone entry point"))?;
            (true, entry.builtins)
        }
        Outline { builtins: Some(declared), .. } => (false, declared),
        _ => return Err(fail("it is neither a compiled Cairo program nor a prover input")),
    };
    if !declared.contains(&BuiltinName::output) {
        return Err(fail("stwo-cairo needs a program to declare the output builtin"));
    }

    let arguments = arguments.map(|path| read_arguments(path, is_executable)).transpose()?;
    let between_steps = &|| pause(Growth::Bounded);
    let execute = || {
        if is_executable {
            pause(Growth::Unbounded);
            return executable::run(&text, arguments.as_deref());
        }
        let runner = vm::run(&text, arguments, LayoutName::all_cairo_stwo, between_steps);
        between_steps();
        Ok(runner.and_then(|mut runner| Ok(adapt(&mut runner)?)))
    };
    let mut input = catching(execute, fail)??.map_err(|error| {
        let cause = unsupported_builtin_of(&text, between_steps).map(builtins::why_unsupported);
        fail(&cause.unwrap_or_else(|| format!("the program cannot be run: {error:#}")))
    })?;
    // Upstream takes every program to declare all eleven, and can prove no other.
    input.public_segment_context = PublicSegmentContext::new(&declared);
    Ok(input)
}

fn read_arguments(path: &Path, is_executable: bool) -> Result<String> {
    let text = files::read_text(path, MOST_ARGUMENT_BYTES)?;
    if is_executable {
        executable::check_arguments(path, &text)?;
    }
    Ok(text)
}

/// Stwo's layout gives such a builtin a null pointer, on which a program fails with an obscure
/// message. Under a layout that has it, the run shows its use.
fn unsupported_builtin_of(program: &str, pause: &dyn Fn()) -> Option<BuiltinName> {
    let runner = vm::run(program, None, LayoutName::all_cairo, pause).ok()?;
    let uses = runner.get_execution_resources().ok()?.builtin_instance_counter;
    builtins::UNSUPPORTED.into_iter().find(|name| uses.get(name).is_some_and(|&count| count > 0))
}
