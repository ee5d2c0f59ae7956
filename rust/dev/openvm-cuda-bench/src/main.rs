//! Times OpenVM's published CUDA backend on Gyre's SWIRL workloads, for `make bench`.

mod memory;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use openvm_cuda_backend::{BabyBearPoseidon2GpuEngine, GpuProverConfig};
use openvm_oracle::bench::{Arguments, run};

use crate::memory::AllocatorMeter;

/// The backend's trades of memory for time.
#[derive(Clone, Copy, ValueEnum)]
enum Settings {
    /// As the engine comes: it encodes the traces again to answer queries
    Default,
    /// With cache_rs_code_matrix
    Codeword,
    /// Also with cache_stacked_matrix, and without zerocheck_save_memory
    Everything,
}

impl Settings {
    fn apply(self, config: &mut GpuProverConfig) {
        match self {
            Self::Default => {}
            Self::Codeword => config.cache_rs_code_matrix = true,
            Self::Everything => {
                *config = GpuProverConfig {
                    cache_stacked_matrix: true,
                    cache_rs_code_matrix: true,
                    zerocheck_save_memory: false,
                };
            }
        }
    }
}

/// Times openvm-cuda-backend 2.0.1 on a SWIRL workload of Gyre, from the traces on the device to
/// the proof, and reports its fastest settings.
#[derive(Parser)]
#[command(name = "openvm-cuda-bench")]
struct Command {
    #[command(flatten)]
    arguments: Arguments,
    /// What the backend keeps in memory; each is timed
    #[arg(long, value_delimiter = ',', default_value = "default,codeword,everything")]
    settings: Vec<Settings>,
}

fn main() -> Result<()> {
    let command = Command::parse();
    let meter = AllocatorMeter::install()?;
    let report = run(&command.arguments, |runner| {
        let measure = |settings: &Settings| {
            let mut engine = BabyBearPoseidon2GpuEngine::new(runner.params());
            settings.apply(engine.device_mut().prover_config_mut());
            let name = settings.to_possible_value().expect("no value is hidden");
            runner.measure(name.get_name(), &engine, Some(&meter))
        };
        command.settings.iter().map(measure).collect()
    })?;
    println!("{report}");
    Ok(())
}
