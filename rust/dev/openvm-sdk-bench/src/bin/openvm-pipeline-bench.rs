//! Times Gyre's pipeline, around its own prover or around upstream's.

use std::fs;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Parser;
use eyre::{OptionExt, Result};
use gyre_openvm_sdk::{
    Compilation, DeviceOptions, Error, ErrorKind, Hardware, Pipeline, encode_proof, read_config,
    read_elf,
};
use openvm_cuda_backend::sponge::DuplexSpongeGpu;
use openvm_cuda_backend::{GpuBackend, GpuDevice};
use openvm_sdk_bench::{PeakWatch, Spans, Workload, report};
use openvm_stark_backend::StarkEngine;
use openvm_stark_backend::prover::{Coordinator, Prover};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    workload: Workload,
    /// Prove with openvm-cuda-backend instead
    #[arg(long)]
    upstreams_prover: bool,
    #[arg(long)]
    memory: Option<ByteSize>,
    /// Write the last proof
    #[arg(long)]
    export: PathBuf,
}

fn main() -> Result<()> {
    let Arguments { workload, upstreams_prover, memory, export } = Arguments::parse();
    let (spans, watch) = (Spans::install(&["stark_prove_excluding_trace"]), PeakWatch::start());
    let options = DeviceOptions {
        memory_bytes: memory.map(|size| size.0 as usize),
        // So one run is enough to warm it.
        compilation: Compilation::BeforeUse,
        ..Default::default()
    };
    let hardware = Hardware::open(&options, None)?;
    let config = read_config(&workload.config)?;
    let mut pipeline = Pipeline::new(&config, &hardware)?;
    if upstreams_prover {
        pipeline = pipeline.with_prover(|engine, key, traces| {
            // Upstream's device has the parameters, which differ from layer to layer.
            let mut device = GpuDevice::new(key.params.clone()).expect("the GPU is open");
            device.device_ctx = engine.device().upstream().device_ctx.clone();
            let mut prover =
                Coordinator::new(GpuBackend::default(), device, DuplexSpongeGpu::default());
            prover
                .prove(key, traces)
                .map_err(|error| Error::new(ErrorKind::Device, error.to_string()))
        });
    }
    let runs = workload.time(&spans, |elf, input| {
        Ok(pipeline.prove(read_elf(elf, &config)?, input, |_| Ok(()))?)
    })?;
    let last = &runs.last().ok_or_eyre("it takes at least one repeat")?.result;
    fs::write(export, encode_proof(&last.proof)?)?;
    println!("{}", report(&runs, &last.proof, &last.segments, watch.finish()));
    Ok(())
}
