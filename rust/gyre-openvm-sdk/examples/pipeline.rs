//! `pipeline CONFIG ELF INPUT...` proves one guest on each input, and prints its public values.

use std::path::PathBuf;

use gyre_openvm_sdk::{
    DeviceOptions, Error, Hardware, Pipeline, Result, public_values, read_config, read_elf,
    read_input,
};

fn main() -> Result<()> {
    let paths = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    let [config, elf, inputs @ ..] = &paths[..] else {
        return Err(Error::invalid_input("usage: pipeline CONFIG ELF INPUT..."));
    };
    let config = read_config(config)?;
    let executable = read_elf(elf, &config)?;
    let pipeline = Pipeline::new(&config, &Hardware::open(&DeviceOptions::default(), None)?)?;
    for input in inputs {
        let proved = pipeline.prove(executable.clone(), read_input(input)?, |node| {
            eprintln!("proved {node}");
            Ok(())
        })?;
        println!("{}", hex::encode(public_values(&proved.proof)));
    }
    Ok(())
}
