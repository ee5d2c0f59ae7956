//! The engine, and the device that it takes from the environment if it is given none.

use std::env;
use std::str::FromStr;
use std::sync::{Arc, Weak};

use openvm_stark_backend::keygen::types::MultiStarkVerifyingKey;
use openvm_stark_backend::proof::Proof;
use openvm_stark_backend::prover::Coordinator;
use openvm_stark_backend::verifier::{VerifierError, verify};
use openvm_stark_backend::{StarkEngine, SystemParams};
use openvm_stark_sdk::config::baby_bear_poseidon2::{EF, default_duplex_sponge};
use parking_lot::Mutex;

use crate::{
    Backend, Config, Device, DeviceOptions, Error, GyreDevice, GyreTranscript, Key, Result, Traces,
};

/// Keep the engine: compiled constraints and the commitments to preprocessed and cached traces stay
/// on the device for later proofs. Clones share them, and threads take turns.
#[derive(Clone)]
pub struct GyreEngine {
    device: GyreDevice,
}

impl GyreEngine {
    pub fn with_device(params: SystemParams, device: Device) -> Self {
        Self { device: GyreDevice::new(params, Some(device)) }
    }

    /// By default each proof is verified, which catches a fault of the hardware.
    #[must_use]
    pub fn without_self_check(mut self) -> Self {
        self.device.self_check = false;
        self
    }
}

impl StarkEngine for GyreEngine {
    type SC = Config;
    type PB = Backend;
    type PD = GyreDevice;
    type TS = GyreTranscript;

    /// `GYRE_DEVICE`, `GYRE_RANKS` and `GYRE_MEMORY` choose the device, which all such engines
    /// share. It opens with the first commitment or proof, so a failure is an error of that.
    fn new(params: SystemParams) -> Self {
        Self { device: GyreDevice::new(params, None) }
    }

    fn config(&self) -> &Config {
        self.device.config()
    }

    fn device(&self) -> &GyreDevice {
        &self.device
    }

    fn initial_transcript(&self) -> GyreTranscript {
        GyreTranscript::default()
    }

    fn prover_from_transcript(
        &self,
        transcript: GyreTranscript,
    ) -> Coordinator<Config, Backend, GyreDevice, GyreTranscript> {
        Coordinator::new(Backend::new(), self.device.clone(), transcript)
    }

    /// Proves in one call, so that Gyre sees the whole proof before it spends any memory.
    #[tracing::instrument(target = "gyre", name = "stark_prove_excluding_trace", skip_all)]
    fn prove(&self, key: &Key, traces: Traces) -> Result<Proof<Config>> {
        self.device.session().prove(key, &traces, self.device.self_check)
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

/// The engines that are made from parameters alone, as OpenVM's SDK makes them, share one device
/// and so one pool of memory. It is released with the last of them.
pub fn shared_device() -> Result<Arc<Device>> {
    static SHARED: Mutex<Weak<Device>> = Mutex::new(Weak::new());
    let mut shared = SHARED.lock();
    if let Some(device) = shared.upgrade() {
        return Ok(device);
    }
    let defaults = DeviceOptions::default();
    let device = Arc::new(Device::open(&DeviceOptions {
        choice: variable("GYRE_DEVICE", "a device")?.unwrap_or(defaults.choice),
        ranks: variable("GYRE_RANKS", "a number of ranks")?,
        memory_bytes: variable("GYRE_MEMORY", "a number of bytes")?,
        ..defaults
    })?);
    *shared = Arc::downgrade(&device);
    Ok(device)
}

fn variable<T: FromStr>(name: &str, meaning: &str) -> Result<Option<T>> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(None) };
    match text.to_str().map(str::parse) {
        Some(Ok(value)) => Ok(Some(value)),
        _ => Err(Error::invalid_input(format!("{name} is {text:?}, which is not {meaning}"))),
    }
}
