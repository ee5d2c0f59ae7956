//! Derives the row functions of Cairo's tables from the source of stwo-cairo-prover (StarkWare,
//! Apache-2.0), which cargo has fetched as a dependency. They go to the build's folder only.

use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::{Context, Result};
use cargo_metadata::MetadataCommand;
use gyre_cairo_writers::{SourceFile, derive_writers};

/// A writer's sums nest hundreds of parentheses, and the parser recurses into each.
const STACK_BYTES: usize = 256 << 20;

fn main() -> Result<()> {
    // The pinned source never changes.
    println!("cargo::rerun-if-changed=Cargo.toml");
    let mut files = Vec::new();
    for entry in fs::read_dir(upstream_folder()?.join("src/witness/components"))? {
        let path = entry?.path();
        let table = path.file_stem().context("a file has no name")?.to_string_lossy().into();
        files.push(SourceFile { table, text: fs::read_to_string(path)? });
    }
    let derive = move || derive_writers(&files);
    let deriving = thread::Builder::new().stack_size(STACK_BYTES).spawn(derive)?;
    let writers = deriving.join().ok().context("deriving the writers panicked")??;
    let out = Path::new(&env::var("OUT_DIR")?).join("writers.bin");
    Ok(fs::write(out, bincode::serialize(&writers)?)?)
}

fn upstream_folder() -> Result<PathBuf> {
    let options = ["--locked", "--no-default-features", "--filter-platform", &env::var("TARGET")?];
    let metadata = MetadataCommand::new().other_options(options.map(String::from)).exec()?;
    let mut packages = metadata.packages.into_iter();
    let upstream = packages.find(|package| *package.name == "stwo-cairo-prover");
    let manifest = upstream.context("stwo-cairo-prover is no dependency")?.manifest_path;
    Ok(manifest.with_file_name("").into())
}
