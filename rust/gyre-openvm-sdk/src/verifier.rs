//! Verifies with upstream's SDK alone, so that Gyre has no part in the verdict.

use gyre_program::error::{catching, rejection};
use openvm_sdk::CpuSdk;
use openvm_sdk::config::AggregationSystemParams;
use openvm_verify_stark_host::verify_vm_stark_proof_decoded;
use openvm_verify_stark_host::vk::VmStarkVerifyingKey;

use crate::keys::refused_config;
use crate::{Config, Executable, Result, VmStarkProof};

/// Derives the keys anew, which takes far longer than the verdict. It returns them.
pub fn verify(
    config: &Config,
    executable: Executable,
    proof: &VmStarkProof,
) -> Result<VmStarkVerifyingKey> {
    let derive = || {
        let sdk = CpuSdk::new(config.clone(), AggregationSystemParams::default())?;
        let baseline = sdk.prover(executable)?.generate_baseline();
        Ok::<_, openvm_sdk::SdkError>(VmStarkVerifyingKey {
            mvk: (*sdk.agg_vk()).clone(),
            baseline,
        })
    };
    let key = catching(derive, |cause| refused_config(cause))?.map_err(refused_config)?;
    catching(|| verify_vm_stark_proof_decoded(&key, proof), |cause| rejection(cause))?
        .map_err(rejection)?;
    Ok(key)
}
