//! Times the published SDK, and has its verifier judge other proofs under its own keys.

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use eyre::{OptionExt, Result, WrapErr, ensure};
use gyre_openvm_sdk::{VmStarkProof, parse_input, read_config};
use openvm_sdk::GpuSdk;
use openvm_sdk::config::AggregationSystemParams;
use openvm_sdk::fs::read_from_file_json;
use openvm_sdk::types::VersionedVmStarkProof;
use openvm_sdk_bench::{Interval, PeakWatch, Spans, Workload, report};
use openvm_stark_backend::codec::Encode;
use openvm_verify_stark_host::verify_vm_stark_proof;
use openvm_verify_stark_host::vk::VmStarkVerifyingKey;

const STAGES: &[&str] = &[
    "app_prove",
    "execute_metered",
    "prove_segment",
    "execute_preflight",
    "trace_gen",
    "stark_prove_excluding_trace",
    "agg_layer",
];

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    workload: Workload,
    /// Fail unless upstream's verifier accepts these proofs of the guest
    #[arg(long)]
    verify: Vec<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { workload, verify } = Arguments::parse();
    let (spans, watch) = (Spans::install(STAGES), PeakWatch::start());
    let mut config = read_config(&workload.config)?;
    config.app_vm_config = config.app_vm_config.optimize();
    let sdk = GpuSdk::new(config, AggregationSystemParams::default())?;

    let mut runs =
        workload.time(&spans, |elf, input| Ok(sdk.prove(fs::read(elf)?, input, &[])?))?;
    let peak_bytes = watch.finish();
    for run in &mut runs {
        run.ms -= compiling_ms(&run.intervals)?;
    }
    let last = runs.last().ok_or_eyre("it takes at least one repeat")?;
    let (proof, baseline) = &last.result;
    let key = VmStarkVerifyingKey { mvk: (*sdk.agg_vk()).clone(), baseline: baseline.clone() };
    judge(&key, proof)?;
    for path in verify {
        let file: VersionedVmStarkProof = read_from_file_json(&path)?;
        judge(&key, &file.try_into()?).wrap_err_with(|| path.display().to_string())?;
    }

    let segments = segment_lengths(&sdk, &workload)?;
    let n_proved = last.intervals.iter().filter(|span| span.name == "prove_segment").count();
    ensure!(n_proved == segments.len(), "it proved {n_proved} of {} segments", segments.len());
    let mut result = report(&runs, proof, &segments, peak_bytes);
    result["compiling_ms"] = compiling_ms(&last.intervals)?.into();
    println!("{result}");
    Ok(())
}

/// The SDK compiles the guest to machine code for each proof. An operator does that once.
fn compiling_ms(intervals: &[Interval]) -> Result<f64> {
    let start_of = |name| intervals.iter().find(|span| span.name == name).map(|span| span.start);
    let ends = start_of("app_prove").zip(start_of("execute_metered"));
    ends.map(|(start, end)| end - start).ok_or_eyre("the SDK's spans are missing")
}

fn judge(key: &VmStarkVerifyingKey, proof: &VmStarkProof) -> Result<()> {
    Ok(verify_vm_stark_proof(key, &zstd::encode_all(&proof.encode_to_vec()?[..], 0)?)?)
}

fn segment_lengths(sdk: &GpuSdk, workload: &Workload) -> Result<Vec<u64>> {
    let prover = sdk.app_prover(fs::read(&workload.elf)?)?;
    let (machine, executable) = (prover.vm(), prover.exe());
    let (input, context) = (parse_input(&workload.input)?, machine.build_metered_ctx(&executable));
    let (segments, _) =
        machine.naive_metered_interpreter(&executable)?.execute_metered(input, context)?;
    Ok(segments.iter().map(|segment| segment.num_insns).collect())
}
