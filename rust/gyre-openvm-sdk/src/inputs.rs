//! Reads a guest's three files, as `cargo openvm` does.

use std::path::Path;

use gyre_program::error::{about_file, catching};
use gyre_program::files;
use openvm_circuit::arch::instructions::exe::VmExe;
use openvm_sdk::config::AppConfig;
use openvm_sdk_config::{SdkVmConfig, TranspilerConfig};
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_transpiler::FromElf;
use openvm_transpiler::elf::Elf;
use openvm_transpiler::openvm_platform::memory::MEM_SIZE;
use serde::Deserialize;

use crate::{Error, F, Result, StdIn};

pub type Config = AppConfig<SdkVmConfig>;
pub type Executable = VmExe<F>;

const MOST_CONFIG_BYTES: u64 = 1 << 20;
const MOST_ELF_BYTES: u64 = 1 << 30;
/// In hex, all that the guest's memory could hold.
const MOST_INPUT_BYTES: u64 = 1 << 30;

/// Reads an `openvm.toml`.
pub fn read_config(path: &Path) -> Result<Config> {
    let text = files::read_text(path, MOST_CONFIG_BYTES)?;
    let mut unknown = None;
    let note = |key: serde_ignored::Path| _ = unknown.get_or_insert(key.to_string());
    let parse = || serde_ignored::deserialize(toml::Deserializer::new(&text), note);
    let parsed = catching(parse, |cause| about_file(path, cause))?;
    let config: Config = parsed.map_err(|error| about_file(path, error.to_string().trim_end()))?;
    // Upstream passes over it, and a mistyped one would silently give other keys or security.
    if let Some(key) = unknown {
        return Err(about_file(path, format!("OpenVM 2.0 has no key `{}`", key.replace(".?", ""))));
    }
    if config.app_vm_config.deferral.is_some() {
        return Err(about_file(path, "Gyre does not prove deferrals"));
    }
    Ok(config)
}

/// Transpiles it for the config's extensions.
pub fn read_elf(path: &Path, config: &Config) -> Result<Executable> {
    let bytes = files::read(path, MOST_ELF_BYTES)?;
    let transpile = || {
        let elf = Elf::decode(&bytes, MEM_SIZE as u32)
            .map_err(|error| about_file(path, format!("it is no guest's ELF: {error}")))?;
        VmExe::from_elf(elf, config.app_vm_config.transpiler()).map_err(|error| {
            about_file(
                path,
                format!("{error}: does openvm.toml have all of the guest's extensions?"),
            )
        })
    };
    catching(transpile, |cause| about_file(path, cause))?
}

/// Reads a file like `{"input": ["0x01…", "0x02…"]}`. The guest takes one entry with each read.
pub fn read_input(path: &Path) -> Result<StdIn> {
    #[derive(Deserialize)]
    #[serde(expecting = r#"an object like {"input": ["0x01ff"]}"#)]
    struct File {
        input: Vec<String>,
    }
    let text = files::read_text(path, MOST_INPUT_BYTES)?;
    let file: File = serde_json::from_str(&text).map_err(|error| about_file(path, error))?;
    let entries = file.input.iter().zip(1..).map(|(entry, number)| {
        elements_of(entry).map_err(|cause| about_file(path, format!("entry {number}: {cause}")))
    });
    Ok(entries.collect::<Result<Vec<_>>>()?.into())
}

/// Takes one such entry.
pub fn parse_input(entry: &str) -> Result<StdIn> {
    let elements =
        elements_of(entry).map_err(|cause| Error::invalid_input(format!("the input: {cause}")))?;
    Ok(vec![elements].into())
}

fn elements_of(entry: &str) -> Result<Vec<F>, String> {
    let digits = entry.strip_prefix("0x").unwrap_or(entry);
    let bytes = hex::decode(digits).map_err(|error| format!("it is not hex: {error}"))?;
    match bytes.split_first() {
        Some((1, bytes)) => Ok(bytes.iter().copied().map(F::from_u8).collect()),
        Some((2, bytes)) => match bytes.as_chunks() {
            (words, []) => {
                Ok(words.iter().map(|&word| F::from_u32(u32::from_le_bytes(word))).collect())
            }
            _ => Err("after 02, it must have a whole number of 32-bit words".into()),
        },
        _ => Err("it must start with 01 for bytes, or 02 for field elements".into()),
    }
}
