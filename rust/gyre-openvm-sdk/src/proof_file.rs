//! The files that `cargo openvm prove stark` writes, and its verifiers read.

use std::path::Path;

use gyre_program::error::{about_file, catching, rejection};
use gyre_program::files;
use openvm_sdk::OPENVM_VERSION;
use openvm_sdk::types::{VerificationBaselineJson, VersionedVmStarkProof};
use openvm_verify_stark_host::vk::VerificationBaseline;

use crate::{Result, VmStarkProof, fault};

/// A proof's file takes under 1 MiB, whatever the guest.
const MOST_PROOF_BYTES: u64 = 64 << 20;

pub fn encode_proof(proof: &VmStarkProof) -> Result<Vec<u8>> {
    let file = VersionedVmStarkProof::new(proof.clone()).map_err(fault)?;
    serde_json::to_vec_pretty(&file).map_err(fault)
}

pub fn encode_baseline(baseline: &VerificationBaseline) -> Result<Vec<u8>> {
    serde_json::to_vec_pretty(&VerificationBaselineJson::from(baseline.clone())).map_err(fault)
}

pub fn read_proof(path: &Path) -> Result<VmStarkProof> {
    let file: VersionedVmStarkProof =
        serde_json::from_str(&files::read_text(path, MOST_PROOF_BYTES)?).map_err(|error| {
            about_file(path, format!("it is no STARK proof of OpenVM's: {error}"))
        })?;
    if file.version != format!("v{OPENVM_VERSION}") {
        let cause = format!("it is of OpenVM {}, and Gyre has v{OPENVM_VERSION}", file.version);
        return Err(about_file(path, cause));
    }
    let decoded = catching(|| VmStarkProof::try_from(file.clone()), |cause| rejection(cause))?;
    let proof = decoded.map_err(|error| rejection(format!("it is damaged: {error}")))?;
    // Upstream's decoder passes over what follows the public values.
    let again = VersionedVmStarkProof::new(proof.clone()).map_err(rejection)?;
    if again.user_pvs_proof != file.user_pvs_proof {
        return Err(rejection("it has bytes that are no part of the proof"));
    }
    Ok(proof)
}
