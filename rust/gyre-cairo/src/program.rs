//! From a user's file to upstream's prover input.

use std::io::Write;
use std::path::Path;

use cairo_vm::cairo_run::{CairoRunConfig, cairo_run};
use cairo_vm::hint_processor::builtin_hint_processor::builtin_hint_processor_definition as hints;
use cairo_vm::types::builtin_name::BuiltinName;
use cairo_vm::types::layout_name::LayoutName;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stwo_cairo_adapter::{ProverInput, PublicSegmentContext};
use stwo_cairo_dev_utils::vm_utils::{ProgramType, run_and_adapt};
use tempfile::NamedTempFile;

use crate::error::{about_file, catching};
use crate::{Result, builtins, files};

/// The prover input of a Starknet block takes gigabytes.
const MOST_PROGRAM_BYTES: u64 = 32 << 30;
const MOST_ARGUMENT_BYTES: u64 = 4 << 30;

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
    let fail = |cause: &str| about_file(program, cause);
    let text = files::read_text(program, MOST_PROGRAM_BYTES)?;
    let outline = serde_json::from_str(&text).map_err(|error| {
        fail(&format!("it is not the JSON of a compiled program or a prover input: {error}"))
    })?;
    let (kind, declared) = match outline {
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
            (ProgramType::Executable, entry.builtins)
        }
        Outline { builtins: Some(declared), .. } => (ProgramType::Json, declared),
        _ => return Err(fail("it is neither a compiled Cairo program nor a prover input")),
    };
    if !declared.contains(&BuiltinName::output) {
        return Err(fail("stwo-cairo needs a program to declare the output builtin"));
    }

    let arguments = arguments.map(|path| read_arguments(path, &kind)).transpose()?;
    let arguments = arguments.as_deref().map(plain_copy).transpose()?;
    let copy = plain_copy(&text)?;
    let execute = || {
        let arguments = arguments.as_ref().map(|file| file.path().to_owned());
        run_and_adapt(&copy.path().into(), kind, LayoutName::all_cairo_stwo, arguments.as_ref())
    };
    let mut input = catching(execute, fail)?.map_err(|error| {
        let cause = unsupported_builtin_of(&text).map(builtins::why_unsupported);
        fail(&cause.unwrap_or_else(|| format!("the program cannot be run: {error:#}")))
    })?;
    // Upstream takes every program to declare all eleven, and can prove no other.
    input.public_segment_context = PublicSegmentContext::new(&declared);
    Ok(input)
}

/// Upstream's errors about arguments would not name their file.
fn read_arguments(path: &Path, kind: &ProgramType) -> Result<String> {
    let text = files::read_text(path, MOST_ARGUMENT_BYTES)?;
    if matches!(kind, ProgramType::Executable) {
        let expected = "an executable takes a JSON list of hexadecimal numbers, as [\"0x1f\"]";
        let words: Vec<String> = serde_json::from_str(&text)
            .map_err(|error| about_file(path, format!("{expected}: {error}")))?;
        let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(is_hex_digit);
        if let Some(i) = words.iter().position(|w| !w.strip_prefix("0x").is_some_and(is_number)) {
            return Err(about_file(path, format!("{expected}, and item {i} is not one")));
        }
    }
    Ok(text)
}

fn is_hex_digit(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}

/// Upstream's runner takes only paths, of files in plain UTF-8.
fn plain_copy(text: &str) -> Result<NamedTempFile> {
    let write = || {
        let mut file = NamedTempFile::new()?;
        file.write_all(text.as_bytes()).map(|()| file)
    };
    write().map_err(|error| about_file(&std::env::temp_dir(), error))
}

/// Stwo's layout gives such a builtin a null pointer, on which a program fails with an obscure
/// message. Under a layout that has it, the run shows its use.
fn unsupported_builtin_of(program: &str) -> Option<BuiltinName> {
    let config = CairoRunConfig {
        layout: LayoutName::all_cairo,
        proof_mode: true,
        disable_trace_padding: true,
        ..Default::default()
    };
    let hints = &mut hints::BuiltinHintProcessor::new_empty();
    let resources = cairo_run(program.as_bytes(), &config, hints).ok()?.get_execution_resources();
    let uses = resources.ok()?.builtin_instance_counter;
    builtins::UNSUPPORTED.into_iter().find(|name| uses.get(name).is_some_and(|&count| count > 0))
}
