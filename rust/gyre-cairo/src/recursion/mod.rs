//! The recursive proof that Starknet ships: a small proof *of* a Cairo proof.
//!
//! StarkWare's `stwo-circuit-*` crates write the Cairo verifier as a *circuit*: gates over wires that
//! hold values of QM31. For the privacy bootloader that circuit is fixed, so its gates are
//! preprocessed columns. The host runs it on a Cairo proof, which gives the wires their values, and
//! the device proves that they satisfy the gates. The proof is that of `stwo-privacy-prove` 1.3.1.

mod circuit;
mod file;
mod witness;

use cairo_vm::Felt252;
use circuit_prover::prover::{CircuitProof, prepare_circuit_proof_for_circuit_verifier};
use circuit_verifier::circuit_claim::CircuitClaim;
use num_traits::Zero;
use privacy_circuit_verify::consts::{
    CAIRO_PCS_CONFIG, CIRCUIT_PCS_CONFIG, PRIVACY_RECURSION_CIRCUIT_PREPROCESSED_ROOT,
};
use privacy_circuit_verify::get_proof_config;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sM31MerkleChannel;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant;

pub use self::circuit::{Wires, any_components, prepare_recursion, provers};
pub use self::file::{is_recursive, judge};
use crate::preprocessed::root_of_words;
use crate::stark::{Setup, Stark, StarkProver};
use crate::{
    Bootloader, ChannelHash, Device, Error, ErrorKind, ProverParameters, Result, Task, Verdict,
};

/// Those of the Cairo proof that the circuit verifies.
pub const RECURSION_PARAMS: ProverParameters = ProverParameters {
    channel_hash: ChannelHash::Blake2sM31,
    channel_salt: 0,
    pcs_config: CAIRO_PCS_CONFIG,
    preprocessed_trace: PreProcessedTraceVariant::CanonicalSmall,
    store_polynomials_coefficients: false,
    include_all_preprocessed_columns: true,
};

impl Task {
    /// With the bootloader and the layout of the runs that the circuit verifies.
    #[must_use]
    pub fn for_recursion(self) -> Self {
        Self { bootloader: Some(Bootloader::Privacy), layout: None, lacks_ec_op: true, ..self }
    }
}

/// Proves any number of the circuit's runs, with one preprocessed commitment.
pub struct RecursiveProver(StarkProver<Blake2sM31MerkleChannel>);

impl RecursiveProver {
    pub fn new(device: &Device) -> Result<Self> {
        let setup = Setup {
            config: CIRCUIT_PCS_CONFIG,
            salt: 0,
            samples_all_preprocessed: true,
            column_ids: circuit::column_ids(),
            preprocessed: witness::preprocessed(circuit::fixed()?)?,
            root: Some(preprocessed_root()),
        };
        Ok(Self(StarkProver::new(device, setup)))
    }

    /// The most memory that a rank has taken so far.
    pub fn peak_bytes(&self) -> usize {
        self.0.peak_bytes
    }

    /// The contents of the proof's file, which [`self_check_recursive`] verifies. If the Cairo proof
    /// was false, it fails with [`ErrorKind::Unsatisfied`].
    pub fn prove(&mut self, wires: &Wires) -> Result<Vec<u8>> {
        let Stark { interaction_pow, sums, proof, imbalance } = self.0.prove(wires)?;
        if !imbalance.is_zero() {
            return Err(Error::new(ErrorKind::Unsatisfied, "the circuit rejects the Cairo proof"));
        }
        let proof = CircuitProof {
            pcs_config: CIRCUIT_PCS_CONFIG,
            claim: CircuitClaim { output_values: wires.claim.output_values.clone() },
            interaction_pow_nonce: interaction_pow,
            interaction_claim: sums,
            stark_proof: proof,
            channel_salt: 0,
        };
        file::encode(&prepare_circuit_proof_for_circuit_verifier(proof, &get_proof_config()).0)
    }
}

/// Verifies a new recursive proof, whose rejection is then a fault of the machine.
pub fn self_check_recursive(proof: &[u8], output: &[Felt252]) -> Result<Verdict> {
    judge(proof.to_vec(), output, Some(0)).map_err(|error| match error.kind {
        ErrorKind::Rejected => Error::failed_self_check(error),
        _ => error,
    })
}

fn preprocessed_root() -> String {
    root_of_words(PRIVACY_RECURSION_CIRCUIT_PREPROCESSED_ROOT)
}
