//! `under_the_sdk ELF [HEX]` proves a guest's segments with OpenVM's own SDK, whose engine and builder
//! are Gyre's. These two types are all that differs from a program on upstream's.

use gyre_openvm::GyreBuilder;
use gyre_openvm_sdk::parse_input;
use openvm_sdk::GenericSdk;
use openvm_sdk::config::AggregationSystemParams;
use openvm_sdk::prover::verify_app_proof;
use openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2CpuEngine;
use openvm_stark_sdk::config::{MAX_APP_LOG_STACKED_HEIGHT, app_params_with_100_bits_security};

#[cfg(feature = "cuda")]
type Sdk = GenericSdk<gyre_openvm::GyreGpuEngine, GyreBuilder<openvm_sdk_config::SdkVmGpuBuilder>>;
#[cfg(not(feature = "cuda"))]
type Sdk = GenericSdk<gyre_openvm::GyreEngine, GyreBuilder<openvm_sdk_config::SdkVmCpuBuilder>>;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut words = std::env::args_os().skip(1);
    let elf = std::fs::read(words.next().ok_or("usage: under_the_sdk ELF [HEX]")?)?;
    let input = words.next().map(|entry| parse_input(&entry.to_string_lossy())).transpose()?;
    let params = app_params_with_100_bits_security(MAX_APP_LOG_STACKED_HEIGHT);
    let sdk = Sdk::riscv32(params, AggregationSystemParams::default());
    let proof = sdk.app_prover(elf)?.prove(input.unwrap_or_default())?;
    let _executables_commitment =
        verify_app_proof::<BabyBearPoseidon2CpuEngine>(&sdk.app_vk(), &proof)?;
    println!("OpenVM accepts the proofs of {} segments", proof.per_segment.len());
    Ok(())
}
