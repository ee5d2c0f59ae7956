//! A list of tasks: the JSON that StarkWare's bootloaders take as their input. Their hints would open
//! the files that it names. Gyre reads and writes those itself, so that its rules for files hold.

use std::path::{Path, PathBuf};

use cairo_program_runner_lib::types::HashFunc;
use cairo_program_runner_lib::{BootloaderConfig, PackedOutput, TaskSpec};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::bootloader::{Load, spec_of};
use super::contents::{Contents, Outline};
use super::{Arguments, TaskFiles};
use crate::error::{about_file, catching};
use crate::files::{self, MOST_PEEKED_BYTES};
use crate::{Result, strict_json};

#[derive(Deserialize)]
pub struct TaskList {
    #[serde(skip)]
    path: PathBuf,
    tasks: Vec<Entry>,
    single_page: Option<bool>,
    fact_topologies_path: Option<PathBuf>,
    output_preimage_dump_path: Option<PathBuf>,
    /// These three are for the bootloaders that unpack or aggregate other proofs' outputs.
    bootloader_config: Option<BootloaderConfig>,
    packed_outputs: Option<Vec<PackedOutput>>,
    aggregator_task: Option<Entry>,
    /// StarkWare's own lists have this prover's parameter, which no bootloader reads.
    #[serde(rename = "include_all_preprocessed_columns")]
    _stray: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "type")]
    kind: Kind,
    program_hash_function: Option<String>,
    path: Option<PathBuf>,
    program: Option<Value>,
    program_input: Option<Value>,
    user_args_list: Option<Value>,
    user_args_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum Kind {
    CairoPiePath,
    RunProgramTask,
    Cairo1Executable,
}

impl TaskList {
    /// Nothing if the file holds no list.
    pub fn peek(path: &Path) -> Result<Option<Self>> {
        let is_list = |text: &String| {
            text.contains("\"tasks\"")
                && serde_json::from_str(text).is_ok_and(|keys: Outline| keys.tasks.is_some())
        };
        files::peek(path).filter(is_list).map(|text| Self::parse(&text, path)).transpose()
    }

    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        // Otherwise `peek` would have missed it, and its files could be written over.
        if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MOST_PEEKED_BYTES) {
            let most_mib = MOST_PEEKED_BYTES >> 20;
            return Err(about_file(
                path,
                format!("a list of tasks must be a file of at most {most_mib} MiB"),
            ));
        }
        let fail = |cause: &str| about_file(path, cause);
        let list: Self =
            catching(|| strict_json::parse(text), fail)?.map_err(|cause| fail(&cause))?;
        if list.tasks.is_empty() {
            return Err(fail("the list has no task"));
        }
        Ok(Self { path: path.into(), ..list })
    }

    fn beside(&self, relative: &Path) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(relative)
    }

    pub fn files(&self) -> TaskFiles {
        let entries = self.tasks.iter().chain(&self.aggregator_task);
        let inputs = entries.flat_map(|entry| entry.path.iter().chain(&entry.user_args_file));
        TaskFiles {
            inputs: inputs.map(|path| self.beside(path)).collect(),
            fact_topologies: self.fact_topologies_path.as_deref().map(|path| self.beside(path)),
            output_preimage: self
                .output_preimage_dump_path
                .as_deref()
                .map(|path| self.beside(path)),
        }
    }

    pub fn load(&self, usual_hash: HashFunc) -> Result<Load> {
        let spec = |(index, entry)| self.spec(entry, usual_hash, &format!("task {}", index + 1));
        let unpacking = match (&self.bootloader_config, &self.packed_outputs, &self.aggregator_task)
        {
            (Some(config), Some(outputs), _) => Some((config.clone(), outputs.clone())),
            (None, None, None) => None,
            _ => {
                return Err(about_file(
                    &self.path,
                    "it needs both `bootloader_config` and `packed_outputs`",
                ));
            }
        };
        let aggregator = self.aggregator_task.as_ref();
        Ok(Load {
            tasks: self.tasks.iter().enumerate().map(spec).collect::<Result<_>>()?,
            single_page: self.single_page.unwrap_or(true),
            unpacking,
            aggregator: aggregator
                .map(|entry| self.spec(entry, usual_hash, "aggregator_task"))
                .transpose()?,
        })
    }

    fn spec(&self, entry: &Entry, usual_hash: HashFunc, name: &str) -> Result<TaskSpec> {
        let fail = |cause: &str| about_file(&self.path, format!("{name}: {cause}"));
        let hash = entry
            .program_hash_function
            .as_deref()
            .map_or(Ok(usual_hash), super::parse_program_hash_function);
        let (path, contents) = match (&entry.path, &entry.program) {
            (Some(path), None) => (self.beside(path), Contents::read(&self.beside(path))?),
            (None, Some(program)) => {
                (self.path.clone(), Contents::parse(&program.to_string(), &self.path)?)
            }
            _ => return Err(fail("it needs either `path` or `program`")),
        };
        let inline = |json: &Value| Arguments::Json(json.to_string());
        // scarb writes an empty list beside a file.
        let values = entry
            .user_args_list
            .as_ref()
            .filter(|list| list.as_array().is_none_or(|own| !own.is_empty()));
        let arguments =
            match (entry.kind, &contents, &entry.program_input, values, &entry.user_args_file) {
                (Kind::CairoPiePath, Contents::Pie(_), None, None, None) => None,
                (
                    Kind::RunProgramTask,
                    Contents::Program { .. } | Contents::Bootloader(_),
                    input,
                    None,
                    None,
                ) => input.as_ref().map(inline),
                (Kind::Cairo1Executable, Contents::Executable(_), None, values, None) => {
                    values.map(inline)
                }
                (Kind::Cairo1Executable, Contents::Executable(_), None, None, Some(file)) => {
                    Some(Arguments::File(self.beside(file)))
                }
                (kind, ..) => {
                    return Err(fail(&format!(
                        "its file or its arguments are not those of a {kind:?}"
                    )));
                }
            };
        Ok(spec_of(
            contents.into_task(&path, arguments.as_ref()).map_err(|error| match arguments {
                Some(Arguments::Json(_)) => fail(&error.message),
                _ => error,
            })?,
            hash.map_err(|cause| fail(&cause))?,
        ))
    }
}
