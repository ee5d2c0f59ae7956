//! Runs tasks under StarkWare's bootloaders, whose hints are those of `cairo-program-runner-lib`.

use std::any::Any;
use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::LazyLock;
use std::{env, fs};

use cairo_program_runner_lib::types::{HashFunc, PrivacySimpleBootloaderInput};
use cairo_program_runner_lib::{
    ApplicativeBootloaderInput, BootloaderConfig, BootloaderInput, PackedOutput,
    SimpleBootloaderInput, Task as Loadable, TaskSpec,
};
use cairo_vm::types::program::Program;

use super::contents::Contents;
use super::{Run, run_program};
use crate::error::about_file;
use crate::vm::{Input, Machine};
use crate::{Result, felt, files};

/// Every hint that loads a bootloader's input has one of these.
const MARKS: [&str; 2] = ["BootloaderInput", "_BOOTLOADER_INPUT"];
const PRIVACY_MARK: &str = "LOAD_PRIVACY_SIMPLE_BOOTLOADER_INPUT";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bootloader {
    /// Its output is the number of tasks, and then for each the size of its part, its program's hash
    /// and its output.
    Simple,
    /// Its output is the hash of what the simple bootloader's would be. Starknet proves its private
    /// transactions under it.
    Privacy,
    File(PathBuf),
}

impl Bootloader {
    /// `simple`, `privacy`, or a path from `folder`.
    pub fn of_word(word: &Path, folder: &Path) -> Self {
        match word.to_str() {
            Some("simple") => Self::Simple,
            Some("privacy") => Self::Privacy,
            _ => Self::File(folder.join(word)),
        }
    }

    pub(crate) fn program(&self) -> Result<Program> {
        macro_rules! built_in {
            ($name:literal) => {{
                static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
                    let json = include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".json"));
                    Program::from_bytes(json, Some("main")).expect("the build script wrote it")
                });
                Ok(PROGRAM.clone())
            }};
        }
        match self {
            Self::Simple => built_in!("simple_bootloader"),
            Self::Privacy => built_in!("privacy_simple_bootloader"),
            Self::File(path) => match Contents::read(path)? {
                Contents::Bootloader(program) => Ok(program),
                _ => Err(about_file(path, "it is no bootloader")),
            },
        }
    }
}

impl fmt::Display for Bootloader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Simple => write!(f, "simple"),
            Self::Privacy => write!(f, "privacy"),
            Self::File(path) => write!(f, "{}", path.display()),
        }
    }
}

fn has_hint_with(program: &Program, mark: &str) -> bool {
    program.shared_program_data.hints_collection.iter_hints().any(|hint| hint.code.contains(mark))
}

pub fn is_one(program: &Program) -> bool {
    MARKS.iter().any(|mark| has_hint_with(program, mark))
}

/// Whether the file holds a bootloader. Only one with a mark is worth parsing.
pub fn is_in(path: &Path) -> bool {
    let text = files::peek(path).filter(|text| MARKS.iter().any(|mark| text.contains(mark)));
    let contents = text.and_then(|text| Contents::parse(&text, path).ok());
    matches!(contents, Some(Contents::Bootloader(_)))
}

pub fn spec_of(task: Loadable, program_hash_function: HashFunc) -> TaskSpec {
    TaskSpec { task: Rc::new(task), program_hash_function }
}

/// What a bootloader is to run.
pub struct Load {
    pub tasks: Vec<TaskSpec>,
    pub single_page: bool,
    pub unpacking: Option<(BootloaderConfig, Vec<PackedOutput>)>,
    pub aggregator: Option<TaskSpec>,
}

impl Load {
    pub fn of_one(task: Loadable, hash: HashFunc) -> Self {
        Self {
            tasks: vec![spec_of(task, hash)],
            single_page: true,
            unpacking: None,
            aggregator: None,
        }
    }

    pub fn run(self, bootloader: &Program, machine: Machine) -> Result<Run> {
        // The hints give their results only as files.
        let folder = tempfile::tempdir().map_err(|error| about_file(&env::temp_dir(), error))?;
        let [topologies, preimage] =
            ["topologies", "preimage"].map(|name| folder.path().join(name));
        let is_private = has_hint_with(bootloader, PRIVACY_MARK);
        let input = self.into_input(&topologies, is_private.then_some(&preimage));
        let run = run_program(machine, bootloader, Input::Tasks(input))?;
        let output_preimage = is_private.then(|| felt::read_felts(&preimage)).transpose()?;
        Ok(Run { fact_topologies: fs::read(topologies).ok(), output_preimage, ..run })
    }

    fn into_input(self, topologies: &Path, preimage: Option<&PathBuf>) -> Box<dyn Any> {
        let Self { tasks, single_page, unpacking, aggregator } = self;
        let simple_bootloader_input = SimpleBootloaderInput {
            fact_topologies_path: Some(topologies.into()),
            single_page,
            tasks,
        };
        let Some((bootloader_config, packed_outputs)) = unpacking else {
            return match preimage.cloned() {
                Some(output_preimage_dump_path) => Box::new(PrivacySimpleBootloaderInput {
                    simple_bootloader_input,
                    output_preimage_dump_path,
                }),
                None => Box::new(simple_bootloader_input),
            };
        };
        let bootloader_input =
            BootloaderInput { simple_bootloader_input, bootloader_config, packed_outputs };
        match aggregator {
            Some(aggregator_task) => {
                Box::new(ApplicativeBootloaderInput { bootloader_input, aggregator_task })
            }
            None => Box::new(bootloader_input),
        }
    }
}
