//! OpenVM's side of a comparison.

use anyhow::{Context, Result, bail, ensure};
use harness::io::{Folder, json_file};
use openvm_cpu_backend::CpuProverError;
use openvm_stark_backend::codec::{Decode, Encode};
use openvm_stark_backend::proof::Proof;
use openvm_stark_backend::prover::DeviceDataTransporter;
use openvm_stark_backend::{StarkEngine, TranscriptHistory};
use openvm_stark_sdk::config::baby_bear_poseidon2::{
    BabyBearPoseidon2CpuEngine, default_duplex_sponge_recorder,
};

use crate::Config;
use crate::statement::{Keys, Trace, upload};
use crate::transcript::Ascending;

/// Proves on `openvm-cpu-backend`, whose refusal is the inner error. Each grinding passes over
/// `SKIPPED` valid witnesses.
pub fn prove<const SKIPPED: usize>(
    keys: &Keys,
    traces: &[Trace],
) -> Result<Result<Proof<Config>, CpuProverError>> {
    let engine = BabyBearPoseidon2CpuEngine::<Ascending<SKIPPED>>::new(keys.params().clone());
    let key = engine.device().transport_pk_to_device(&keys.proving);
    Ok(engine.prove(&key, upload(&engine, traces)?))
}

/// A statement with OpenVM's proof of it, which OpenVM's verifier has accepted.
pub struct Reference {
    pub keys: Keys,
    pub traces: Vec<Trace>,
    pub proof: Proof<Config>,
    pub proof_bytes: Vec<u8>,
}

impl Reference {
    pub fn new(keys: Keys, traces: Vec<Trace>) -> Result<Self> {
        let proof = prove::<0>(&keys, &traces)?.context("OpenVM cannot prove the statement")?;
        keys.verify(&proof).context("OpenVM rejects its own proof")?;
        Ok(Self { keys, traces, proof_bytes: proof.encode_to_vec()?, proof })
    }

    /// `params.json`, `key.bin` and `proof.bin`.
    pub fn add_files(&self, folder: &mut Folder) -> Result<()> {
        folder.add("params.json", json_file(&serde_json::to_value(self.keys.params())?));
        folder.add("key.bin", self.keys.postcard()?);
        folder.add("proof.bin", self.proof_bytes.clone());
        Ok(())
    }

    /// A line for each value that is observed (`o`) or sampled (`s`), to find a first divergence.
    pub fn transcript(&self) -> Result<String> {
        let mut recorder = default_duplex_sponge_recorder();
        self.keys.verify_on(&mut recorder, &self.proof)?;
        let (values, is_sample) = recorder.into_log().into_parts();
        let line = |(value, is_sample)| format!("{} {value}\n", if is_sample { 's' } else { 'o' });
        Ok(values.into_iter().zip(is_sample).map(line).collect())
    }

    pub fn verify_bytes(&self, proof: &[u8]) -> Result<()> {
        self.keys.verify(&Proof::decode_from_bytes(proof).context("decoding")?)
    }

    pub fn compare_key(&self, gyre: &[u8]) -> Result<()> {
        let upstream = self.keys.postcard()?;
        let offset = common_prefix(gyre, &upstream);
        ensure!(gyre == upstream, "the keys differ from byte {offset} of {}", upstream.len());
        Ok(())
    }

    /// Names the first part, in the order of proving, that differs: a fault spoils all later ones.
    pub fn compare_proof(&self, gyre: &[u8]) -> Result<()> {
        if gyre == self.proof_bytes {
            return Ok(());
        }
        let offset = common_prefix(gyre, &self.proof_bytes);
        let own = Proof::<Config>::decode_from_bytes(gyre)
            .with_context(|| format!("the proofs differ from byte {offset}, and decoding fails"))?;
        let upstream = &self.proof;
        let parts = [
            ("commitment", own.common_main_commit == upstream.common_main_commit),
            ("heights or cached roots", own.trace_vdata == upstream.trace_vdata),
            ("public values", own.public_values == upstream.public_values),
            ("GKR", own.gkr_proof == upstream.gkr_proof),
            ("constraint sumcheck", own.batch_constraint_proof == upstream.batch_constraint_proof),
            ("stacking reduction", own.stacking_proof == upstream.stacking_proof),
            ("WHIR", own.whir_proof == upstream.whir_proof),
        ];
        let part = parts.iter().find(|(_, is_equal)| !is_equal).map_or("encoding", |part| part.0);
        bail!("the proofs differ from byte {offset}, first in the {part}")
    }
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
