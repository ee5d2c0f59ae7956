//! Lets the program link on a machine without NVIDIA's driver, and find the CUDA runtime that it
//! was built with.

fn main() {
    println!("cargo::rerun-if-env-changed=CUDA_LIB_DIR");
    if let Ok(folder) = std::env::var("CUDA_LIB_DIR") {
        println!("cargo::rustc-link-search=native={folder}/stubs");
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
