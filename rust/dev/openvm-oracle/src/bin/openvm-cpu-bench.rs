use anyhow::Result;
use clap::Parser;
use openvm_oracle::bench::{Arguments, run};
use openvm_stark_backend::StarkEngine;
use openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2CpuEngine;

/// Times openvm-cpu-backend 2.0.1 on a SWIRL workload of Gyre, from the traces to the proof.
#[derive(Parser)]
#[command(name = "openvm-cpu-bench")]
struct Command {
    #[command(flatten)]
    arguments: Arguments,
}

fn main() -> Result<()> {
    let report = run(&Command::parse().arguments, |runner| {
        let engine: BabyBearPoseidon2CpuEngine = StarkEngine::new(runner.params());
        Ok(vec![runner.measure("default", &engine, None)?])
    })?;
    println!("{report}");
    Ok(())
}
