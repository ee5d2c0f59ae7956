//! Verifies a proof's file: finds its hash, judges what upstream takes on trust, and then runs
//! upstream's verifier.

use std::path::Path;

use cairo_air::CairoProofForRustVerifier as PlainProof;
use cairo_air::utils::get_verification_output;
use cairo_air::verifier::CairoVerificationError::Stark;
use cairo_air::verifier::verify_cairo_ex;
use cairo_vm::Felt252;
use gyre_stwo_verifier::hashes::Digest;
use serde::Serialize;
use starknet_ff::FieldElement;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo::core::verifier::VerificationError::OodsNotMatching;

use crate::error::{catching, rejection, start_threads};
use crate::params::check_config;
use crate::preprocessed::{self, known_root};
use crate::proof_format::{Decoded, Encoded, MOST_PROOF_BYTES, as_blake2s_m31};
use crate::stark::commit_preprocessed;
use crate::{
    CairoChannel, CairoProof, ChannelHash, Device, Error, ProverParameters, Result, builtins,
    files, openings, recursion, rules, security,
};

/// What an accepted proof establishes. Compare `program_hash` and `builtins` with your program's,
/// or let [`Verifier::with_program`] do it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// This and the output are in hexadecimal, after `0x`.
    pub program_hash: String,
    pub output: Vec<String>,
    /// The builtins that the program declares, which its hash does not cover.
    pub builtins: Vec<&'static str>,
    /// The security of the protocol's weakest round, if no attack is cheaper than the known ones.
    pub security_bits: u32,
    /// The same by theorems alone.
    pub proven_bits: u32,
    /// Why a [`Verifier`] at its defaults would reject the proof, if it would.
    #[serde(skip)]
    pub weakness: Option<String>,
    pub preprocessed_root: String,
}

/// Upstream's verifier takes the settings and the preprocessed root from the proof. This one judges
/// both first, and whatever else upstream leaves free. It catches upstream's panics, so do not
/// build it with `panic = "abort"`.
#[derive(Clone, Debug, Default)]
pub struct Verifier {
    min_security_bits: Option<u32>,
    fixed: Option<(ProverParameters, Device)>,
    program: Option<(FieldElement, Vec<String>)>,
    output: Option<Vec<Felt252>>,
}

impl Verifier {
    /// [`Verdict::security_bits`] must reach this. By default it must reach 88, or 84 where only
    /// the run's size keeps it below that.
    pub fn with_min_security(self, bits: u32) -> Self {
        Self { min_security_bits: Some(bits), ..self }
    }

    /// Accepts only proofs of these parameters, with any salt. Where their preprocessed root is not
    /// a well-known one, the device computes it.
    pub fn with_params(self, params: &ProverParameters, device: &Device) -> Self {
        Self { fixed: Some((*params, device.clone())), ..self }
    }

    /// Accepts only proofs of the program that has this hash and declares these builtins, in this
    /// order. An empty list stands for all eleven.
    pub fn with_program(self, hash: FieldElement, builtins: &[String]) -> Self {
        Self { program: Some((hash, builtins.to_vec())), ..self }
    }

    /// Accepts only proofs of this output. A recursive proof needs it, since it does not hold it.
    pub fn with_output(self, output: &[Felt252]) -> Self {
        Self { output: Some(output.to_vec()), ..self }
    }

    /// Reads any of upstream's formats but the felt array, and recursive proofs.
    pub fn verify(&self, proof: &Path) -> Result<Verdict> {
        let bytes = files::read(proof, MOST_PROOF_BYTES)?;
        let verdict = match &self.output {
            Some(_) if recursion::is_recursive(&bytes) && self.fixed.is_some() => {
                return Err(Error::invalid_input("a recursive proof has its own parameters"));
            }
            Some(output) if recursion::is_recursive(&bytes) => {
                recursion::judge(bytes, output, self.min_security_bits)?
            }
            _ => self.verify_any_program(&Encoded::new(proof, bytes)?)?,
        };
        if self.output.as_ref().is_some_and(|output| verdict.output != hex_of_felts(output)) {
            return Err(rejection("it is of another output"));
        }
        match &self.program {
            Some((hash, builtins)) if !verdict.is_of(*hash, builtins) => Err(rejection(format!(
                "it is of another program, --program-hash {} --builtins {}",
                verdict.program_hash,
                verdict.builtins.join(",")
            ))),
            _ => Ok(verdict),
        }
    }

    fn verify_any_program(&self, encoded: &Encoded) -> Result<Verdict> {
        type Blake2s = Blake2sMerkleChannel;
        type Blake2sM31 = Blake2sM31MerkleChannel;
        type Poseidon252 = Poseidon252MerkleChannel;
        let hash = self.fixed.as_ref().map(|(params, _)| params.channel_hash);
        if matches!(hash, Some(ChannelHash::Poseidon252)) {
            return self.verify_as::<Poseidon252>(encoded.decode::<Poseidon252>()?);
        }
        // A proof does not name its hash. Poseidon252's digests are encoded in a way of their own,
        // so decoding one of its proofs as Blake2s fails at the first root.
        let proof = match encoded.decode::<Blake2s>() {
            Ok(proof) => proof,
            Err(error) if hash.is_some() => return Err(error),
            Err(error) => {
                let proof = encoded.decode::<Poseidon252>().map_err(|_| error)?;
                return self.verify_as::<Poseidon252>(proof);
            }
        };
        // Only the preprocessed root tells the two kinds of Blake2s apart.
        let (config, variant) = (proof.0.stark_proof.config, proof.0.preprocessed_trace_variant);
        let m31_root = known_root(variant, ChannelHash::Blake2sM31, &config);
        let has_m31_root = m31_root == first_root::<Blake2s>(&proof.0);
        if hash.map_or(has_m31_root, |hash| matches!(hash, ChannelHash::Blake2sM31)) {
            self.verify_as::<Blake2sM31>(as_blake2s_m31(&proof))
        } else {
            self.verify_as::<Blake2s>(proof)
        }
    }

    fn verify_as<MC: CairoChannel>(&self, proof: Decoded<MC::H>) -> Result<Verdict> {
        if Some(self.trusted_root::<MC>(&proof.0)?) != first_root::<MC>(&proof.0) {
            return Err(rejection(
                "its preprocessed root is not that of the tables of stwo-cairo 1.3.0",
            ));
        }
        judge::<MC>(proof, self.min_security_bits)
    }

    fn trusted_root<MC: CairoChannel>(&self, proof: &PlainProof<MC::H>) -> Result<String> {
        let (config, variant) = (proof.stark_proof.config, proof.preprocessed_trace_variant);
        check_config(&config).map_err(rejection)?;
        if let Some((params, _)) = &self.fixed
            && (params.pcs_config != config || params.preprocessed_trace != variant)
        {
            return Err(rejection("it was made with other parameters"));
        }
        match (known_root(variant, MC::CHANNEL_HASH, &config), &self.fixed) {
            (Some(root), _) => Ok(root),
            (None, Some((_, device))) => {
                start_threads()?;
                let tree = commit_preprocessed::<MC>(
                    device,
                    config,
                    &preprocessed::witness(variant)?,
                    None,
                )?;
                Ok(hex_of::<MC>(&tree.root()))
            }
            (None, None) => Err(Error::invalid_input(
                "the proof has a lifting size, or a log blowup other than 1: give its parameters \
                 (--params), so that its preprocessed root can be computed",
            )),
        }
    }
}

impl Verdict {
    /// Verifies a proof that a [`Prover`](crate::Prover) has just made, and so trusts its settings
    /// and its root.
    pub fn of_own_proof<MC: CairoChannel>(proof: &CairoProof<MC::H>) -> Result<Self> {
        judge::<MC>((proof.clone().into(), None), Some(0))
    }

    fn is_of(&self, program_hash: FieldElement, builtins: &[String]) -> bool {
        let has_builtins = match builtins {
            [] => self.builtins.len() == builtins::N_BUILTINS,
            names => names == self.builtins,
        };
        has_builtins && self.program_hash == format!("{program_hash:#x}")
    }
}

fn first_root<MC: CairoChannel>(proof: &PlainProof<MC::H>) -> Option<String> {
    proof.stark_proof.commitments.first().map(hex_of::<MC>)
}

/// As upstream shows it: Blake2s's bytes in order, and Poseidon252's number.
pub(crate) fn hex_of<MC: CairoChannel>(digest: &Digest<MC>) -> String {
    let mut bytes = MC::digest_bytes(digest);
    if matches!(MC::CHANNEL_HASH, ChannelHash::Poseidon252) {
        bytes.reverse();
    }
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn hex_of_felts(felts: &[Felt252]) -> Vec<String> {
    felts.iter().map(Felt252::to_hex_string).collect()
}

fn judge<MC: CairoChannel>((proof, aux): Decoded<MC::H>, min_bits: Option<u32>) -> Result<Verdict> {
    let judge = || {
        rules::check(&proof).map_err(rejection)?;
        let security = security::security_of::<MC>(&proof);
        security::require(security, min_bits).map_err(rejection)?;
        let memory = &proof.claim.public_data.public_memory;
        let public = get_verification_output(memory);
        let verdict = Verdict {
            program_hash: format!("{:#x}", public.program_hash),
            output: public.output.iter().map(|value| format!("{value:#x}")).collect(),
            builtins: builtins::segments(&memory.public_segments).map(|s| s.0.to_str()).collect(),
            security_bits: security.bits,
            proven_bits: security.proven_bits,
            weakness: security::require(security, None).err(),
            preprocessed_root: hex_of::<MC>(&proof.stark_proof.commitments[0]),
        };
        let samples_all = rules::samples_all(&proof);
        let extended = aux.map(|aux| (proof.clone(), aux));
        verify_cairo_ex::<MC>(proof, samples_all).map_err(|error| match error {
            Stark(OodsNotMatching) => rejection(
                "its samples break the constraints of stwo-cairo 1.3.0, so it is false, or of another revision",
            ),
            _ => rejection(error),
        })?;
        if extended.is_some_and(|(proof, aux)| !openings::are_sound::<MC>(&proof, &aux)) {
            return Err(rejection("its auxiliary openings are not those of its trees"));
        }
        Ok(verdict)
    };
    catching(judge, |cause| rejection(cause))?
}
