//! A recursive proof's file: the three numbers of upstream's version, and one zstd frame.

use cairo_air::air::PublicMemory;
use cairo_air::utils::get_verification_output;
use cairo_vm::Felt252;
use cairo_vm::types::program::Program;
use circuit_serialize::serialize::CircuitSerialize;
use circuits_stark_verifier::proof::{Proof, ProofConfig};
use gyre_stwo::SupportedChannel;
use gyre_stwo_verifier::security::{ProofSize, Security};
use privacy_circuit_verify::consts::{CAIRO_PCS_CONFIG, CIRCUIT_PCS_CONFIG};
use privacy_circuit_verify::{
    PrivacyProofOutput, VERSION_BYTES, Version, get_cairo_proof_config, get_proof_config,
    verify_recursive_circuit,
};
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sM31MerkleChannel;
use zstd::zstd_safe::{MAGICNUMBER, find_frame_compressed_size};

use crate::error::{catching, out_of_host_memory, rejection};
use crate::memory::value_of;
use crate::verifier::hex_of_felts;
use crate::{Bootloader, Result, Verdict, security};

pub fn encode(proof: &Proof<QM31>) -> Result<Vec<u8>> {
    /// Upstream's, so that the bytes are too.
    const LEVEL: i32 = 3;
    let (mut plain, mut file) = (Vec::new(), Version::current().serialize().to_vec());
    proof.serialize(&mut plain);
    zstd::stream::copy_encode(&plain[..], &mut file, LEVEL).map_err(out_of_host_memory)?;
    Ok(file)
}

pub fn is_recursive(file: &[u8]) -> bool {
    file.get(VERSION_BYTES..).is_some_and(|frame| frame.starts_with(&MAGICNUMBER.to_le_bytes()))
}

/// `output` is what the bootloader's own is the hash of.
pub fn judge(file: Vec<u8>, output: &[Felt252], min_bits: Option<u32>) -> Result<Verdict> {
    // Upstream's verifier ignores the version, and skips frames that hold no data.
    let (version, frame) = file.split_at_checked(VERSION_BYTES).unwrap_or_default();
    if version != Version::current().serialize() {
        let version = Vec::from_iter(version.iter().map(u8::to_string)).join(".");
        return Err(rejection(format!("it is of version {version} of the recursion, not 1.3.1")));
    }
    if find_frame_compressed_size(frame) != Ok(frame.len()) {
        return Err(rejection("it is cut short, or there are bytes after its end"));
    }
    let security = security();
    security::require(security, min_bits).map_err(rejection)?;
    let given = PrivacyProofOutput { proof: file, output_preimage: output.to_vec() };
    catching(|| verify_recursive_circuit(&given), |cause| rejection(cause))?
        .map_err(|cause| rejection(format!("it is false, or of another output ({cause})")))?;

    let bootloader = Bootloader::Privacy.program()?;
    Ok(Verdict {
        program_hash: program_hash(&bootloader),
        output: hex_of_felts(output),
        builtins: bootloader.iter_builtins().map(|name| name.to_str()).collect(),
        security_bits: security.bits,
        proven_bits: security.proven_bits,
        weakness: security::require(security, None).err(),
        preprocessed_root: super::preprocessed_root(),
    })
}

/// As in the verdict on a Cairo proof of the program.
fn program_hash(program: &Program) -> String {
    let cells = program.iter_data().filter_map(|cell| Some((0, value_of(&cell.get_int()?))));
    let memory = PublicMemory { program: cells.collect(), ..Default::default() };
    format!("{:#x}", get_verification_output(&memory).program_hash)
}

/// A forger may attack either proof.
fn security() -> Security {
    let inner = security_of(&get_cairo_proof_config(), &CAIRO_PCS_CONFIG);
    let outer = security_of(&get_proof_config(), &CIRCUIT_PCS_CONFIG);
    Security {
        bits: inner.bits.min(outer.bits),
        proven_bits: inner.proven_bits.min(outer.proven_bits),
        query_bits: inner.query_bits.min(outer.query_bits),
    }
}

fn security_of(shape: &ProofConfig, config: &PcsConfig) -> Security {
    let n_columns = shape.n_columns_per_trace().iter().sum();
    // A running sum is also sampled at the row before.
    let n_running = shape.cumulative_sum_columns.iter().filter(|&&is_running| is_running).count();
    let sample_counts = (0..n_columns).map(|column: usize| 1 + usize::from(column < n_running));
    let size = ProofSize::new(shape.log_trace_size() as u32, sample_counts);
    Security::of(Blake2sM31MerkleChannel::HASH, config, &size)
}
