//! Runs a small RISC-V program in OpenVM's zkVM, and proves its segments with `gyre-openvm`. It
//! shows that the engine serves the whole zkVM; `make zkvm` runs it.

mod assembly;
mod guest;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Parser, value_parser};
use gyre_openvm::{GyreBuilder, GyreEngine};
use openvm_circuit::arch::hasher::poseidon2::vm_poseidon2_hasher;
use openvm_circuit::arch::{ContinuationVmProof, VirtualMachine, VmInstance, verify_segments};
use openvm_circuit::system::program::trace::compute_exe_commit_from_mem_config;
use openvm_cpu_backend::CpuBackend;
use openvm_rv32im_circuit::{Rv32ImConfig, Rv32ImCpuBuilder};
use openvm_stark_backend::StarkEngine;
use openvm_stark_backend::keygen::types::MultiStarkVerifyingKey;
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::prover::{
    AirProvingContext, DeviceDataTransporter, DeviceMultiStarkProvingKey, MatrixDimensions,
    ProvingContext,
};
use openvm_stark_sdk::config::app_params_with_100_bits_security;
use openvm_stark_sdk::config::baby_bear_poseidon2::{
    BabyBearPoseidon2Config as Config, BabyBearPoseidon2CpuEngine, F,
};

type Backend = CpuBackend<Config>;
type Instance = VmInstance<GyreEngine, GyreBuilder<Rv32ImCpuBuilder>>;

/// Runs a RISC-V program in OpenVM's zkVM, proves its segments with Gyre, and has the zkVM verify
/// them. GYRE_DEVICE chooses the device.
#[derive(Parser)]
#[command(name = "openvm-guest")]
struct Arguments {
    /// The guest's loops, of 12 instructions each
    #[arg(long, value_name = "N", default_value_t = 250_000, value_parser = value_parser!(u32).range(1..))]
    loops: u32,
    /// The log stacked height. A segment ends when one of its tables would be taller
    #[arg(long, value_name = "N", default_value_t = 19, value_parser = value_parser!(u8).range(19..=24))]
    log_stack: u8,
    /// Time this many more proofs of each segment, from its traces in host memory
    #[arg(long, value_name = "R", default_value_t = 0)]
    repeats: u32,
    /// Write each segment's key and traces to DIR/N, counting from 0
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// Log the zkVM's and the prover's progress
    #[arg(long)]
    verbose: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if arguments.verbose {
        tracing_subscriber::fmt().with_writer(std::io::stderr).init();
    }
    let params = app_params_with_100_bits_security(arguments.log_stack.into());
    let engine = GyreEngine::new(params).without_self_check();
    println!("proving on {}", engine.device().open()?.description());

    let builder = GyreBuilder(Rv32ImCpuBuilder);
    let (vm, keys) =
        VirtualMachine::new_with_keygen(engine.clone(), builder, Rv32ImConfig::default())?;
    let executable = Arc::new(guest::executable(arguments.loops)?);
    let program = vm.commit_program_on_device(&executable.program);
    let mut instance = VmInstance::new(vm, executable, program)?;

    let key = engine.device().transport_pk_to_device(&keys);
    let mut inspections = Vec::new();
    let proof = instance.prove_continuations(Vec::<Vec<F>>::new(), |index, traces| {
        inspections.push(inspect(&arguments, &engine, &key, index, traces));
    })?;
    inspections.into_iter().collect::<Result<()>>()?;

    let checksum = guest::checksum(arguments.loops);
    verify(&instance, &keys.get_vk(), &proof, checksum)?;
    println!("the zkVM accepts {} segments that reveal {checksum:#010x}", proof.per_segment.len());
    Ok(())
}

/// Describes, exports and times a segment that the zkVM is about to prove.
fn inspect(
    arguments: &Arguments,
    engine: &GyreEngine,
    key: &DeviceMultiStarkProvingKey<Backend>,
    index: usize,
    traces: &ProvingContext<Backend>,
) -> Result<()> {
    let common = || traces.common_main_traces().map(|(_, trace)| trace);
    let n_rows = common().map(MatrixDimensions::height).max().context("a segment is empty")?;
    let n_cells: usize = common().map(|trace| trace.values.len()).sum();
    println!("segment {index}: {} tables, up to {n_rows} rows, {n_cells} cells", common().count());
    if let Some(folder) = &arguments.export {
        gyre_openvm::export(key, traces, folder.join(index.to_string()))?;
    }
    for _ in 0..arguments.repeats {
        let copy = traces.per_trace.iter().map(|(air_id, trace)| {
            let (cached, common) = (trace.cached_mains.clone(), trace.common_main.clone());
            (*air_id, AirProvingContext::new(cached, common, trace.public_values.clone()))
        });
        let copy = ProvingContext::new(copy.collect());
        let start = Instant::now();
        engine.prove(key, copy)?;
        println!("  proved in {:.1} ms", start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(())
}

/// With upstream's own engine, so that Gyre has no part in it.
fn verify(
    instance: &Instance,
    key: &MultiStarkVerifyingKey<Config>,
    proof: &ContinuationVmProof<Config>,
    checksum: u32,
) -> Result<()> {
    let engine: BabyBearPoseidon2CpuEngine = StarkEngine::new(key.inner.params.clone());
    let run = verify_segments(&engine, key, &proof.per_segment).map_err(|e| anyhow!("{e}"))?;
    let memory = &instance.vm.config().rv32i.system.memory_config;
    let expected =
        compute_exe_commit_from_mem_config(instance.program_commitment(), instance.exe(), memory);
    ensure!(run.exe_commit == expected, "the proof is of another program");

    let revealed = &proof.user_public_values;
    revealed.verify(&vm_poseidon2_hasher(), memory.memory_dimensions(), run.final_memory_root)?;
    ensure!(
        revealed.public_values.starts_with(&checksum.to_le_bytes().map(F::from_u8)),
        "the guest did not reveal {checksum:#010x}"
    );
    Ok(())
}
