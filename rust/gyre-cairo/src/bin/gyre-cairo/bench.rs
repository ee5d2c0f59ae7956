//! `bench` times the proofs of one run, each from its prover input.

use std::slice;
use std::time::Instant;

use gyre_cairo::{
    CairoChannel, ProofFormat, Prover, ProverParameters, Result, Traces, compile_kernels,
    self_check,
};
use serde_json::json;

use super::arguments::Bench;
use super::log::{milliseconds_since, timed, with_stages};
use super::{outputs, print};

pub fn bench<MC: CairoChannel>(arguments: &Bench, params: &ProverParameters) -> Result<()> {
    let programs = slice::from_ref(&arguments.program);
    let export = outputs::reserve(arguments.export.as_slice(), programs, &arguments.run)?.pop();
    let device = arguments.run.engine.open()?;
    let input = gyre_cairo::run(&arguments.program, arguments.run.arguments.as_deref())?;
    let traces = Traces::write(input.clone(), params)?;
    // The times leave out verifying, as the peer's do.
    let mut prover = Prover::<MC>::new(&device, params)?.without_self_check();

    let start = Instant::now();
    compile_kernels(&device)?;
    let mut proof = prover.prove(&traces)?;
    let cold_ms = milliseconds_since(start);
    let mut runs = Vec::new();
    for _ in 0..arguments.repeats {
        let input = input.clone();
        let (traces, traces_ms) = timed(|| Traces::write(input, params))?;
        let ((made, stages), proving_ms) = timed(|| with_stages(|| prover.prove(&traces)))?;
        let ms = traces_ms + proving_ms;
        self_check::<MC>(&made)?;
        runs.push((ms, stages));
        proof = made;
    }
    export.map(|file| file.write::<MC>(&proof, ProofFormat::Json)).transpose()?;

    let runs_ms: Vec<_> = runs.iter().map(|(ms, _)| *ms).collect();
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (ms, stages) = &runs[runs.len() / 2];
    print(json!({
        "device": device.name(),
        "steps": traces.n_steps(),
        "cells": traces.n_cells(),
        "ms": ms,
        "runs_ms": runs_ms,
        "cold_ms": cold_ms,
        "stages": stages,
        "peak_bytes": prover.peak_bytes(),
    }))
}
