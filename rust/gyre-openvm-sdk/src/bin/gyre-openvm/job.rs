//! A job is a guest's files, and the files to write. A command's flags give one, and so does a line
//! of a batch.

use std::path::{Path, PathBuf};

use gyre_openvm_sdk::{
    Config, Executable, Proved, Result, StdIn, encode_baseline, encode_proof, parse_input,
    public_values, read_config, read_elf, read_input,
};
use serde::{Deserialize, Serialize};

pub struct Job {
    pub elf: PathBuf,
    pub config: PathBuf,
    pub input: Option<Input>,
    pub out: PathBuf,
    pub baseline: Option<PathBuf>,
}

pub enum Input {
    File(PathBuf),
    Hex(String),
}

impl Input {
    /// As for `cargo openvm`, a word of hex digits is never a file's name.
    pub fn of_word(word: &Path, folder: &Path) -> Self {
        let is_hex = |text: &&str| {
            let digits = text.strip_prefix("0x").unwrap_or(text);
            digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        let hex = word.to_str().filter(is_hex);
        hex.map_or_else(|| Self::File(folder.join(word)), |text| Self::Hex(text.into()))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Guest {
    pub config: Config,
    pub executable: Executable,
    pub input: StdIn,
}

impl Job {
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut files = vec![self.elf.clone(), self.config.clone()];
        if let Some(Input::File(path)) = &self.input {
            files.push(path.clone());
        }
        files
    }

    pub fn outputs(&self) -> Vec<PathBuf> {
        [&self.out].into_iter().chain(&self.baseline).cloned().collect()
    }

    pub fn read(&self) -> Result<Guest> {
        let config = read_config(&self.config)?;
        let input = match &self.input {
            Some(Input::File(path)) => read_input(path)?,
            Some(Input::Hex(entry)) => parse_input(entry)?,
            None => StdIn::default(),
        };
        Ok(Guest { executable: read_elf(&self.elf, &config)?, config, input })
    }

    /// Of each of its outputs.
    pub fn contents(&self, finished: &Finished) -> Vec<Vec<u8>> {
        let baseline = self.baseline.as_ref().map(|_| &finished.baseline);
        [&finished.proof].into_iter().chain(baseline).cloned().collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    proof: Vec<u8>,
    baseline: Vec<u8>,
    pub report: Report,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub instructions: u64,
    pub segments: usize,
    pub public_values: String,
    pub bytes: usize,
}

impl Finished {
    pub fn of(proved: &Proved) -> Result<Self> {
        let proof = encode_proof(&proved.proof)?;
        let report = Report {
            instructions: proved.segments.iter().sum(),
            segments: proved.segments.len(),
            public_values: hex::encode(public_values(&proved.proof)),
            bytes: proof.len(),
        };
        Ok(Self { proof, baseline: encode_baseline(&proved.key.baseline)?, report })
    }
}
