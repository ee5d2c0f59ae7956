//! A job is a task, the kind of proof to make of it, and the files to write beside that. A command's
//! flags give one, and so does a line of a batch. Doc comments on settings are the text of `--help`.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};
use gyre_cairo::{
    Arguments, Bootloader, DEFAULT_PARAMS, Error, Felt252, Growth, HashFunc, LayoutName, Limits,
    ProofFormat, ProverParameters, RECURSION_PARAMS, Result, Run, Task, Traces,
    parse_program_hash_function, read_params,
};
use gyre_program::error::{about_file, in_file};

use serde_json::json;

use super::report::Report;
use super::timing::timed;

#[derive(Args, Clone)]
pub struct RunSettings {
    /// Run under this one: simple, privacy or a compiled program's file [default: simple, for a task
    /// that cannot run without]
    #[arg(long, value_name = "NAME|FILE")]
    pub bootloader: Option<PathBuf>,
    /// How a bootloader hashes a task's program: blake, poseidon or pedersen [default: blake]
    #[arg(long, value_name = "NAME", value_parser = parse_program_hash_function)]
    pub program_hash_function: Option<HashFunc>,
    /// cairo-vm's layout [default: all_cairo_stwo, or stwo_no_ecop for a bootloader with the small
    /// preprocessed trace]
    #[arg(long, value_name = "NAME", hide_possible_values = true)]
    pub layout: Option<LayoutName>,
    /// Refuse a longer run
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    pub max_steps: usize,
    /// Refuse a run that takes more cells of memory
    #[arg(long, value_name = "N", default_value_t = Limits::default().cells)]
    pub max_cells: usize,
}

impl Default for RunSettings {
    fn default() -> Self {
        let Limits { steps: max_steps, cells: max_cells } = Limits::default();
        Self { bootloader: None, program_hash_function: None, layout: None, max_steps, max_cells }
    }
}

#[derive(Args, Clone, Default)]
pub struct ProofSettings {
    /// stwo-cairo's prover parameters [default: its own]
    #[arg(long, value_name = "FILE", alias = "params_json")]
    pub params: Option<PathBuf>,
    /// The proof's format [default: json]
    #[arg(long, alias = "proof_format")]
    pub format: Option<ProofFormat>,
    /// Make Starknet's small proof of the Cairo proof, under the privacy bootloader
    #[arg(long)]
    pub recursive: bool,
}

const FIXED_BY_RECURSION: &str =
    "a recursive proof has its own parameters, format, bootloader and layout";

/// Those settings, with their file read. It may be a pipe, so many jobs share one reading.
pub struct ProofKind {
    params: ProverParameters,
    params_file: Option<PathBuf>,
    /// Nothing for a recursive proof.
    format: Option<ProofFormat>,
}

impl ProofSettings {
    pub fn read(&self) -> Result<ProofKind> {
        let (params, format) = match self {
            Self { recursive: false, params, format } => (
                params.as_deref().map_or(Ok(DEFAULT_PARAMS), read_params)?,
                Some(format.clone().unwrap_or(ProofFormat::Json)),
            ),
            Self { params: None, format: None, .. } => (RECURSION_PARAMS, None),
            _ => return Err(Error::invalid_input(FIXED_BY_RECURSION)),
        };
        Ok(ProofKind { params, params_file: self.params.clone(), format })
    }
}

#[derive(Args, Default)]
pub struct SidePaths {
    /// Write the program's output, as a JSON list
    #[arg(long, value_name = "FILE", alias = "program_output")]
    pub program_output: Option<PathBuf>,
    /// Write the bootloader's fact topologies
    #[arg(long, value_name = "FILE")]
    pub fact_topologies: Option<PathBuf>,
    /// Write the prover input, which can be proved without running again
    #[arg(long, value_name = "FILE")]
    pub save_input: Option<PathBuf>,
}

/// A file that a job writes beside its proof. Receipts depend on the order.
#[derive(Clone, Copy)]
pub enum Side {
    ProgramOutput,
    OutputPreimage,
    FactTopologies,
    ProverInput,
}

pub struct Job {
    pub task: Task,
    pub params: ProverParameters,
    /// Nothing for a recursive proof.
    pub format: Option<ProofFormat>,
    pub inputs: Vec<PathBuf>,
    pub sides: Vec<(Side, PathBuf)>,
}

/// A job whose task has run.
pub struct Ran {
    pub traces: Traces,
    /// What a recursive proof is about.
    pub output_preimage: Vec<Felt252>,
    /// Of each of the job's sides.
    pub contents: Vec<Vec<u8>>,
    pub report: Report,
}

impl Job {
    pub fn new(
        path: &Path,
        arguments: Option<Arguments>,
        run: &RunSettings,
        proof: &ProofKind,
        sides: &SidePaths,
    ) -> Result<Self> {
        let usual = Task::new(path);
        let task = Task {
            arguments,
            bootloader: run
                .bootloader
                .as_ref()
                .map(|word| Bootloader::of_word(word, Path::new(""))),
            program_hash_function: run.program_hash_function.unwrap_or(usual.program_hash_function),
            layout: run.layout,
            limits: Limits { steps: run.max_steps, cells: run.max_cells },
            ..usual
        };
        let has_own_machine = run.bootloader.is_some() || run.layout.is_some();
        let task = match &proof.format {
            Some(format) => task.for_proof(&proof.params, format),
            None if has_own_machine => return Err(Error::invalid_input(FIXED_BY_RECURSION)),
            None => task.for_recursion(),
        };
        let files = task.files()?;
        let wanted = [
            (
                if proof.format.is_none() { Side::OutputPreimage } else { Side::ProgramOutput },
                sides.program_output.clone(),
            ),
            (Side::OutputPreimage, files.output_preimage),
            (
                Side::FactTopologies,
                files.fact_topologies.filter(|own| Some(own) != sides.fact_topologies.as_ref()),
            ),
            (Side::FactTopologies, sides.fact_topologies.clone()),
            (Side::ProverInput, sides.save_input.clone()),
        ];
        let sides = wanted.into_iter().filter_map(|(side, path)| Some((side, path?))).collect();
        let inputs = files.inputs.into_iter().chain(proof.params_file.clone()).collect();
        Ok(Self { task, params: proof.params, format: proof.format.clone(), inputs, sides })
    }

    pub fn is_recursive(&self) -> bool {
        self.format.is_none()
    }

    /// Whatever decides the outputs, besides the contents of the inputs.
    pub fn settings(&self) -> String {
        let Task { arguments, bootloader, program_hash_function, layout, .. } = &self.task;
        // A file counts by its contents, so that a batch can be moved or resumed from elsewhere.
        let arguments = arguments.as_ref().map(|given| match given {
            Arguments::File(_) => json!({}),
            Arguments::Json(text) => json!({"json": text}),
            Arguments::Values(text) => json!({"values": text}),
        });
        let bootloader = bootloader.as_ref().map(|own| match own {
            Bootloader::File(_) => String::new(),
            built_in => built_in.to_string(),
        });
        let format = self.format.as_ref().and_then(ValueEnum::to_possible_value);
        let (hash, format) =
            (*program_hash_function as u8, format.as_ref().map(PossibleValue::get_name));
        let sides = Vec::from_iter(self.sides.iter().map(|&(side, _)| side as u8));
        json!([arguments, bootloader, hash, layout, self.params, format, sides]).to_string()
    }

    pub fn run(&self, pause: &dyn Fn(Growth)) -> Result<Ran> {
        let (run, running_ms) = timed(|| self.task.run_with_pauses(pause))?;
        let contents = self.contents_of_sides(&run)?;
        let Run { input, bootloader, output_preimage, .. } = run;
        let (traces, traces_ms) = timed(|| Traces::write(input, &self.params))?;
        if self.is_recursive() {
            traces.require_recursive_proof().map_err(in_file(&self.task.path))?;
        }
        let (steps, cells, bootloader) =
            (traces.n_steps(), traces.n_cells(), bootloader.map(|own| own.to_string()));
        let report =
            Report { steps, cells, bootloader, running_ms, traces_ms, ..Default::default() };
        Ok(Ran { traces, output_preimage: output_preimage.unwrap_or_default(), contents, report })
    }

    pub fn contents_of_sides(&self, run: &Run) -> Result<Vec<Vec<u8>>> {
        let list = |felts: &Vec<Felt252>| serde_json::to_vec_pretty(felts).expect("felts are JSON");
        let contents = |(side, path): &(Side, PathBuf)| match side {
            Side::ProgramOutput => Ok(list(&run.output)),
            Side::ProverInput => {
                serde_json::to_vec(&run.input).map_err(|error| about_file(path, error))
            }
            Side::OutputPreimage => run.output_preimage.as_ref().map(list).ok_or_else(|| {
                about_file(path, "only the privacy bootloader gives the preimage of its output")
            }),
            Side::FactTopologies => run.fact_topologies.clone().ok_or_else(|| {
                about_file(path, "the run has no fact topologies, which --bootloader simple gives")
            }),
        };
        self.sides.iter().map(contents).collect()
    }
}
