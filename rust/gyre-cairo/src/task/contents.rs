//! Tells the kinds of a task's file apart, and reads each.

use std::io;
use std::mem::discriminant;
use std::path::Path;

use cairo_lang_executable::executable::{EntryPointKind, Executable, ExecutableEntryPoint};
use cairo_lang_execute_utils::program_and_hints_from_executable;
use cairo_lang_runner::Arg;
use cairo_program_runner_lib::types::Cairo1Executable;
use cairo_program_runner_lib::{Cairo0Executable, Task as Loadable};
use cairo_vm::types::program::Program;
use cairo_vm::vm::runners::cairo_pie::CairoPie;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stwo_cairo_adapter::ProverInput;

use super::list::TaskList;
use super::{Arguments, bootloader};
use crate::error::{about_file, out_of_host_memory};
use crate::{Result, files, strict_json};

/// The prover input of a Starknet block takes gigabytes.
const MOST_TASK_BYTES: u64 = 32 << 30;

/// Whether reading it takes over a few hundred megabytes. A PIE unpacks to many times its size.
pub fn is_large(path: &Path) -> bool {
    let most_mib = if path.extension().is_some_and(|own| own == "zip") { 8 } else { 64 };
    path.metadata().is_ok_and(|file| file.len() > most_mib << 20)
}

pub enum Contents {
    /// Only one that was compiled for proof mode can run standalone.
    Program {
        program: Program,
        is_for_proof: bool,
    },
    Bootloader(Program),
    Executable(Box<Executable>),
    Pie(Box<CairoPie>),
    List(Box<TaskList>),
    ProverInput(Box<ProverInput>),
}

/// The keys that tell the kinds of JSON apart.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub struct Outline {
    state_transitions: Option<IgnoredAny>,
    entrypoints: Option<IgnoredAny>,
    pub tasks: Option<IgnoredAny>,
    data: Option<IgnoredAny>,
    #[serde(default)]
    identifiers: Labels,
}

#[derive(Default, Deserialize)]
struct Labels {
    #[serde(rename = "__main__.__start__")]
    start: Option<IgnoredAny>,
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path, MOST_TASK_BYTES)?;
        if !bytes.starts_with(b"PK") {
            return Self::parse(&files::text_of(path, bytes)?, path);
        }
        let pie = CairoPie::from_bytes(&bytes).map_err(|error| match error.kind() {
            io::ErrorKind::OutOfMemory => {
                out_of_host_memory(format!("{} does not fit, unpacked", path.display()))
            }
            _ => about_file(path, format!("it is a zip file, but no Cairo PIE: {error}")),
        })?;
        Ok(Self::Pie(Box::new(pie)))
    }

    /// `path` is where the text is from.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        const KINDS: &str =
            "a compiled Cairo program, an executable, a PIE, a list of tasks or a prover input";
        let outline = serde_json::from_str(text)
            .map_err(|error| about_file(path, format!("it is not {KINDS}: {error}")))?;
        let contents = match outline {
            Outline { state_transitions: Some(_), .. } => {
                strict_json::parse(text).map(Self::ProverInput).map_err(|cause| {
                    format!("{}: {cause}", strict_json::of_another_revision("prover input"))
                })
            }
            Outline { entrypoints: Some(_), .. } => serde_json::from_str(text)
                .map(Self::Executable)
                .map_err(|error| format!("it is no executable that Cairo 2.19 can read: {error}")),
            Outline { tasks: Some(_), .. } => {
                return TaskList::parse(text, path).map(Box::new).map(Self::List);
            }
            Outline { data: Some(_), identifiers, .. } => {
                Program::from_bytes(text.as_bytes(), Some("main"))
                    .map(|program| match identifiers.start.is_some() {
                        _ if bootloader::is_one(&program) => Self::Bootloader(program),
                        is_for_proof => Self::Program { program, is_for_proof },
                    })
                    .map_err(|error| format!("it is no compiled Cairo 0 program: {error}"))
            }
            _ => Err(format!("it is not {KINDS}")),
        };
        contents.map_err(|cause| about_file(path, cause))
    }

    /// As a bootloader takes it.
    pub fn into_task(self, path: &Path, arguments: Option<&Arguments>) -> Result<Loadable> {
        let fail = |cause| Err(about_file(path, cause));
        match self {
            Self::Bootloader(_) => fail(
                "it is a bootloader, which cannot be a task: name it with --bootloader, and prove a \
                 PIE, a program or a list of tasks",
            ),
            Self::Program { program, .. } => {
                let program_input = arguments.map(Arguments::text).transpose()?;
                Ok(Loadable::Cairo0Program(Cairo0Executable { program, program_input }))
            }
            Self::Executable(executable) => {
                runnable(path, &executable, EntryPointKind::Bootloader, arguments)
                    .map(Loadable::Cairo1Program)
            }
            Self::Pie(_) if arguments.is_some() => {
                fail("a PIE has been run already, and takes no arguments")
            }
            Self::Pie(pie) => Ok(Loadable::Pie(*pie)),
            Self::List(_) | Self::ProverInput(_) => {
                fail("a bootloader's task must be a program, an executable or a PIE")
            }
        }
    }
}

pub fn entry_point(executable: &Executable, kind: EntryPointKind) -> Option<&ExecutableEntryPoint> {
    executable.entrypoints.iter().find(|entry| discriminant(&entry.kind) == discriminant(&kind))
}

pub fn runnable(
    path: &Path,
    executable: &Executable,
    kind: EntryPointKind,
    arguments: Option<&Arguments>,
) -> Result<Cairo1Executable> {
    let missing = format!("the executable has no entry point of the kind {kind:?}");
    let entry = entry_point(executable, kind).ok_or_else(|| about_file(path, missing))?;
    let (program, string_to_hint) = program_and_hints_from_executable(executable, entry)
        .map_err(|error| about_file(path, format!("{error:#}")))?;
    let felts = arguments.map(Arguments::felts).transpose()?.unwrap_or_default();
    Ok(Cairo1Executable {
        program,
        user_args: felts.into_iter().map(Arg::Value).collect(),
        string_to_hint,
    })
}
