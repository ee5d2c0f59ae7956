//! The engine.

use std::sync::Arc;

use openvm_stark_backend::keygen::types::MultiStarkVerifyingKey;
use openvm_stark_backend::memory_metering::ProvingMemoryConfig;
use openvm_stark_backend::proof::Proof;
use openvm_stark_backend::prover::Coordinator;
use openvm_stark_backend::verifier::{VerifierError, verify};
use openvm_stark_backend::{StarkEngine, SystemParams};
use openvm_stark_sdk::config::baby_bear_poseidon2::{EF, default_duplex_sponge};

use crate::session::Session;
use crate::shared::shared_session;
use crate::{Backend, Config, Device, EngineDevice, GyreTranscript, Key, Result, Traces};

/// Compiled constraints and the commitments to preprocessed and cached traces stay on the device for
/// later proofs. Clones share them, and threads take turns.
pub struct Engine<B: Backend> {
    device: EngineDevice<B>,
}

impl<B: Backend> Clone for Engine<B> {
    fn clone(&self) -> Self {
        Self { device: self.device.clone() }
    }
}

impl<B: Backend> Engine<B> {
    pub fn with_device(params: SystemParams, device: Device) -> Self {
        Self { device: EngineDevice::new(params, Arc::new(Session::on(device).into())) }
    }

    /// An engine that shares all that this one keeps on its device. Beside traces on a GPU it has a
    /// stream of its own, so that one can write traces while the other proves.
    #[must_use]
    pub fn sibling(&self, params: SystemParams) -> Self {
        Self { device: self.device.sibling(params) }
    }

    /// By default each proof is verified, which catches a fault of the hardware.
    #[must_use]
    pub fn without_self_check(mut self) -> Self {
        self.device.self_check = false;
        self
    }
}

impl<B: Backend> StarkEngine for Engine<B> {
    type SC = Config;
    type PB = B;
    type PD = EngineDevice<B>;
    type TS = GyreTranscript;

    /// `GYRE_DEVICE`, `GYRE_RANKS` and `GYRE_MEMORY` choose the device, which all such engines
    /// share. It opens with the first commitment or proof, so a failure is an error of that.
    fn new(params: SystemParams) -> Self {
        Self { device: EngineDevice::new(params, shared_session()) }
    }

    fn config(&self) -> &Config {
        &self.device.config
    }

    fn proving_memory_config(&self) -> ProvingMemoryConfig {
        B::memory_config(self.device.upstream(), self.config())
    }

    fn device(&self) -> &EngineDevice<B> {
        &self.device
    }

    fn initial_transcript(&self) -> GyreTranscript {
        GyreTranscript::default()
    }

    fn prover_from_transcript(
        &self,
        transcript: GyreTranscript,
    ) -> Coordinator<Config, B, EngineDevice<B>, GyreTranscript> {
        Coordinator::new(B::create(), self.device.clone(), transcript)
    }

    /// Proves in one call, so that Gyre sees the whole proof before it spends any memory.
    #[tracing::instrument(target = "gyre", name = "stark_prove_excluding_trace", skip_all)]
    fn prove(&self, key: &Key<B>, traces: Traces<B>) -> Result<Proof<Config>> {
        let bytes = self.device.session()?.prove(key, &traces, self.device.self_check)?;
        crate::session::decode(&bytes)
    }

    /// Verifies on upstream's sponge, so that Gyre has no part in it.
    fn verify(
        &self,
        key: &MultiStarkVerifyingKey<Config>,
        proof: &Proof<Config>,
    ) -> Result<(), VerifierError<EF>> {
        verify(self.config(), key, proof, &mut default_duplex_sponge())
    }
}
