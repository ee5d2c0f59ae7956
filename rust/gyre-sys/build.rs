//! Makes the bindings from this checkout's C headers, and builds or finds the library.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What the static library leaves to the system.
const DEPENDENCIES: [&str; 6] = ["fmt", "hwy", "zip", "gomp", "stdc++", "dl"];

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    write_bindings(&root.join("src"), &out)?;
    match setting("GYRE_LIB_DIR") {
        Some(folder) => watch(&link(Path::new(&folder))),
        // Watching this script's own output would run it again in every build.
        None => _ = link(&compile(&root, &out.join("build"))?),
    }
    Ok(())
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn write_bindings(src: &Path, out: &Path) -> Result<()> {
    let bindings = bindgen::builder()
        .header(src.join("gyre/gyre.h").to_string_lossy())
        .clang_arg(format!("-I{}", src.display()))
        .allowlist_file(".*/gyre/capi/[a-z_0-9]*\\.h")
        .derive_default(true)
        .formatter(bindgen::Formatter::None)
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()?;
    Ok(bindings.write_to_file(out.join("bindings.rs"))?)
}

/// Returns the folder of the static library.
fn compile(root: &Path, build: &Path) -> Result<PathBuf> {
    for input in ["CMakeLists.txt", "cmake", "src"] {
        watch(&root.join(input));
    }
    // CMake would remember an argument that has since been taken away.
    fs::remove_file(build.join("CMakeCache.txt")).ok();
    // An unoptimised prover serves nobody, so cargo's profile has no say.
    run(Command::new("cmake")
        .args([Path::new("-S"), root, Path::new("-B"), build])
        .args(["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O2"])
        .args(["-DGYRE_BUILD_PROGRAM=OFF", "-DGYRE_BUILD_TESTS=OFF"])
        .arg("-DGYRE_WARNINGS_AS_ERRORS=OFF")
        .args(setting("GYRE_NVCC").map(|nvcc| format!("-DGYRE_NVCC={nvcc}")))
        .args(
            setting("GYRE_CUDA_ARCHITECTURES")
                .map(|list| format!("-DGYRE_CUDA_ARCHITECTURES={list}")),
        ))?;
    run(Command::new("cmake").args([Path::new("--build"), build]).args([
        "--target",
        "gyre_static",
        "--parallel",
        &env::var("NUM_JOBS")?,
    ]))?;
    Ok(build.into())
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| format!("cannot run cmake: {error}"))?;
    if status.success() {
        return Ok(());
    }
    // Cargo shows the script's output only if it fails.
    eprintln!("{command:?} failed: Gyre's docs/guide/installing.md lists what the build needs");
    std::process::exit(1)
}

/// Returns the library's file.
fn link(folder: &Path) -> PathBuf {
    println!("cargo::rustc-link-search=native={}", folder.display());
    let (archive, shared) = (folder.join("libgyre.a"), folder.join("libgyre.so"));
    if !archive.exists() && shared.exists() {
        println!("cargo::rustc-link-lib=dylib=gyre");
        return shared;
    }
    // No error, since `cargo check` links nothing.
    if !archive.exists() {
        println!("cargo::warning={} has neither libgyre.a nor libgyre.so", folder.display());
    }
    println!("cargo::rustc-link-lib=static:-bundle=gyre");
    // The queue's, if the build found them. Only a program that runs batches needs them at run time.
    let optional =
        fs::read_to_string(folder.join("libgyre.optional-libraries")).unwrap_or_default();
    for library in optional.lines().chain(DEPENDENCIES) {
        println!("cargo::rustc-link-lib=dylib={library}");
    }
    archive
}
