//! Takes what the program needs from the source of StarkWare's crates (Apache-2.0), which cargo has
//! fetched as dependencies: the row functions of their tables, and two compiled bootloaders. All of
//! it goes to the build's folder only.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::{Context, Result};
use cargo_metadata::{Metadata, MetadataCommand};
use gyre_cairo_writers::{SourceFile, derive_writers};
use serde_json::value::RawValue;

/// A writer's sums nest hundreds of parentheses, and the parser recurses into each.
const STACK_BYTES: usize = 256 << 20;
/// The recursion's tables that have generated writers.
const GATES: [&str; 3] = ["blake_g_gate", "m_31_to_u_32", "triple_xor"];

fn main() -> Result<()> {
    // The pinned source never changes.
    println!("cargo::rerun-if-changed=Cargo.toml");
    let options = ["--locked", "--filter-platform", &env::var("TARGET")?];
    let metadata = MetadataCommand::new().other_options(options.map(String::from)).exec()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    write_writers(&metadata, &out)?;
    write_bootloaders(&metadata, &out)
}

fn folder_of(metadata: &Metadata, name: &str) -> Result<PathBuf> {
    let package = metadata.packages.iter().find(|package| *package.name == name);
    Ok(package
        .with_context(|| format!("{name} is no dependency"))?
        .manifest_path
        .with_file_name("")
        .into())
}

fn write_writers(metadata: &Metadata, out: &Path) -> Result<()> {
    let tables_of =
        |name| folder_of(metadata, name).map(|root| root.join("src/witness/components"));
    let gates = tables_of("stwo-circuit-prover")?;
    let mut paths = Vec::from(GATES.map(|gate| gates.join(format!("{gate}.rs"))));
    for entry in fs::read_dir(tables_of("stwo-cairo-prover")?)? {
        paths.push(entry?.path());
    }
    let mut files = Vec::new();
    for path in paths {
        let table = path.file_stem().context("a file has no name")?.to_string_lossy().into();
        files.push(SourceFile { table, text: fs::read_to_string(path)? });
    }
    let derive = move || derive_writers(&files);
    let deriving = thread::Builder::new().stack_size(STACK_BYTES).spawn(derive)?;
    let writers = deriving.join().ok().context("deriving the writers panicked")??;
    Ok(fs::write(out.join("writers.bin"), bincode::serialize(&writers)?)?)
}

/// Without their debugging information, which is nineteen twentieths of each.
fn write_bootloaders(metadata: &Metadata, out: &Path) -> Result<()> {
    let folder = folder_of(metadata, "cairo-program-runner-lib")?
        .join("resources/compiled_programs/bootloaders");
    for name in ["simple_bootloader", "privacy_simple_bootloader"] {
        let json = fs::read(folder.join(format!("{name}_compiled.json")))?;
        // Raw values keep numbers of any size as they are.
        let mut program: BTreeMap<&str, &RawValue> = serde_json::from_slice(&json)?;
        program.remove("debug_info");
        fs::write(out.join(format!("{name}.json")), serde_json::to_vec(&program)?)?;
    }
    Ok(())
}
