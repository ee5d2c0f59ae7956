//! The circuits that verify proofs, and their keys. They are upstream's own, and made by its code.

use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use gyre_program::error::catching;
use openvm_circuit::arch::SystemConfig;
use openvm_continuations::circuit::inner::ProofsType;
use openvm_continuations::prover::ChildVkKind;
use openvm_sdk::config::{AggregationConfig, AggregationTreeConfig};
use openvm_sdk::prover::AggProver;
use openvm_stark_backend::StarkEngine;
use openvm_stark_backend::prover::{DeviceDataTransporter, ProverDevice};
use openvm_stark_sdk::config::baby_bear_poseidon2::Digest;
use openvm_verify_stark_host::vk::{VerificationBaseline, VmStarkVerifyingKey};
use rayon::prelude::*;

use crate::keys::VerifyingKey;
use crate::{DeviceKey, Engine, Proof, Result, Traces, fault, spawn};

/// These keys take longest, and so are made while the first segments are proved.
pub struct PendingAggregation {
    made: Arc<OnceLock<Result<Arc<Aggregation>>>>,
    keygen: Option<JoinHandle<()>>,
}

impl PendingAggregation {
    pub fn start(segment_key: VerifyingKey, engine: Engine) -> Result<Self> {
        let made = Arc::<OnceLock<_>>::default();
        let place = made.clone();
        let keygen = spawn(move || {
            let make = || Arc::new(Aggregation::new(segment_key, &engine));
            place.get_or_init(|| catching(make, |cause| fault(cause)));
        })?;
        Ok(Self { made, keygen: Some(keygen) })
    }

    pub fn wait(&self) -> Result<Arc<Aggregation>> {
        self.made.wait().clone()
    }
}

/// The keys' memory must be freed before the process leaves CUDA.
impl Drop for PendingAggregation {
    fn drop(&mut self) {
        self.keygen.take().map(JoinHandle::join);
    }
}

/// Layer 1 has the first of three circuits, layer 2 the second, and all further layers the third.
pub struct Aggregation {
    circuits: AggProver,
    /// The circuits keep their own on the device to themselves.
    keys: Vec<(DeviceKey, VerifyingKey)>,
}

impl Aggregation {
    #[tracing::instrument(name = "aggregation keys", skip_all)]
    fn new(child_key: VerifyingKey, engine: &Engine) -> Self {
        let tree = AggregationTreeConfig::default();
        let circuits = AggProver::new(child_key, AggregationConfig::default(), tree, None);
        let keys = [
            (circuits.leaf_prover.get_pk(), circuits.leaf_prover.get_vk()),
            (
                circuits.internal_for_leaf_prover.get_pk(),
                circuits.internal_for_leaf_prover.get_vk(),
            ),
            (
                circuits.internal_recursive_prover.get_pk(),
                circuits.internal_recursive_prover.get_vk(),
            ),
        ];
        let on_device = |(key, verifying_key): (Arc<_>, _)| {
            (engine.device().transport_pk_to_device(&key), verifying_key)
        };
        Self { circuits, keys: keys.into_par_iter().map(on_device).collect() }
    }

    pub fn keys_of(&self, layer: usize) -> &(DeviceKey, VerifyingKey) {
        &self.keys[layer.min(self.keys.len()) - 1]
    }

    #[tracing::instrument(name = "aggregation traces", skip_all)]
    pub fn traces(&self, layer: usize, children: &[Proof], engine: &Engine) -> Traces {
        let (circuits, context) = (&self.circuits, engine.device().device_ctx());
        let (circuit, kind) = match layer {
            1 => {
                let (leaf, kind) = (&circuits.leaf_prover, ChildVkKind::App);
                return leaf.generate_proving_ctx(children, kind, ProofsType::Vm, None, context);
            }
            2 => (&circuits.internal_for_leaf_prover, ChildVkKind::Standard),
            3 => (&circuits.internal_recursive_prover, ChildVkKind::Standard),
            _ => (&circuits.internal_recursive_prover, ChildVkKind::RecursiveSelf),
        };
        circuit.generate_proving_ctx(children, kind, ProofsType::Vm, None, context)
    }

    /// What a deployed verifier holds for the guest of that commitment.
    pub fn final_key(&self, system: &SystemConfig, app_exe_commit: Digest) -> VmStarkVerifyingKey {
        let AggProver { leaf_prover, internal_for_leaf_prover, internal_recursive_prover, .. } =
            &self.circuits;
        let baseline = VerificationBaseline {
            app_exe_commit,
            memory_dimensions: system.memory_config.memory_dimensions(),
            num_user_pvs: system.num_public_values,
            app_vk_commit: leaf_prover.get_vk_commit(false),
            leaf_vk_commit: internal_for_leaf_prover.get_vk_commit(false),
            internal_for_leaf_vk_commit: internal_recursive_prover.get_vk_commit(false),
            internal_recursive_vk_commit: internal_recursive_prover.get_vk_commit(true),
            expected_def_hook_commit: None,
        };
        VmStarkVerifyingKey { mvk: (*internal_recursive_prover.get_vk()).clone(), baseline }
    }
}
