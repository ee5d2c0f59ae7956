//! The keys of one config. They are upstream's own, and made by its code.

use std::sync::{Arc, OnceLock};

use gyre_openvm::{Error, ErrorKind};
use gyre_program::error::catching;
use openvm_circuit::arch::{ExecutorInventory, SystemConfig, VmExecutionConfig};
use openvm_continuations::circuit::inner::ProofsType;
use openvm_continuations::prover::ChildVkKind;
use openvm_recursion_circuit::system::check_param_compatibility;
use openvm_sdk::config::{AggregationConfig, AggregationTreeConfig};
use openvm_sdk::keygen::AppProvingKey;
use openvm_sdk::prover::AggProver;
use openvm_sdk_config::SdkVmConfig;
use openvm_stark_backend::StarkEngine;
use openvm_stark_backend::keygen::types::{MultiStarkProvingKey, MultiStarkVerifyingKey};
use openvm_stark_backend::prover::{DeviceDataTransporter, ProverDevice};
use openvm_stark_sdk::config::baby_bear_poseidon2::Digest;
use openvm_verify_stark_host::vk::{VerificationBaseline, VmStarkVerifyingKey};
use rayon::prelude::*;

use crate::{Config, DeviceKey, Engine, F, Proof, Result, SC, Traces, fault, spawn};

pub type Executor = <SdkVmConfig as VmExecutionConfig<F>>::Executor;
pub type VerifyingKey = Arc<MultiStarkVerifyingKey<SC>>;

pub struct Keys {
    pub vm_config: SdkVmConfig,
    pub executors: Arc<ExecutorInventory<Executor>>,
    pub segment_key: Arc<MultiStarkProvingKey<SC>>,
    segment_verifying_key: VerifyingKey,
    /// These take longest, and so are made while the first segments are proved.
    aggregation: Arc<OnceLock<Result<Aggregation>>>,
}

pub fn refused_config(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidInput, format!("OpenVM refuses the config: {cause}"))
}

impl Keys {
    pub fn new(config: &Config, segment_bytes: usize) -> Result<Self> {
        let make = || {
            let mut vm_config = config.app_vm_config.clone().optimize();
            vm_config.as_mut().segmentation_max_memory = segment_bytes;
            let above = AggregationConfig::default().params;
            check_param_compatibility(&config.system_params, &above.leaf, &above.internal);
            let executors = vm_config.create_executors().map_err(refused_config)?.into();
            let config = Config::new(vm_config.clone(), config.system_params.clone());
            let key = AppProvingKey::keygen(config).map_err(refused_config)?;
            let segment_key = key.app_vm_pk.vm_pk.clone();
            let segment_verifying_key = segment_key.get_vk().into();
            let aggregation = Arc::default();
            Ok(Self { vm_config, executors, segment_key, segment_verifying_key, aggregation })
        };
        catching(make, |cause| refused_config(cause))?
    }

    /// Call it once. The thread uses the device, so it must be joined before the process exits.
    pub fn start_aggregation_keys(&self, engine: Engine) -> Result<std::thread::JoinHandle<()>> {
        let (place, child_key) = (self.aggregation.clone(), self.segment_verifying_key.clone());
        spawn(move || {
            place.get_or_init(|| {
                catching(|| Aggregation::new(child_key, &engine), |cause| fault(cause))
            });
        })
    }

    pub fn aggregation(&self) -> Result<&Aggregation> {
        self.aggregation.wait().as_ref().map_err(Clone::clone)
    }

    pub fn verifying_key(&self, layer: usize) -> Result<&VerifyingKey> {
        match layer {
            0 => Ok(&self.segment_verifying_key),
            _ => Ok(&self.aggregation()?.keys_of(layer).1),
        }
    }

    pub fn system(&self) -> &SystemConfig {
        self.vm_config.as_ref()
    }

    /// What a deployed verifier holds for the guest of that commitment.
    pub fn final_key(&self, app_exe_commit: Digest) -> Result<VmStarkVerifyingKey> {
        let AggProver { leaf_prover, internal_for_leaf_prover, internal_recursive_prover, .. } =
            &self.aggregation()?.circuits;
        let baseline = VerificationBaseline {
            app_exe_commit,
            memory_dimensions: self.system().memory_config.memory_dimensions(),
            num_user_pvs: self.system().num_public_values,
            app_vk_commit: leaf_prover.get_vk_commit(false),
            leaf_vk_commit: internal_for_leaf_prover.get_vk_commit(false),
            internal_for_leaf_vk_commit: internal_recursive_prover.get_vk_commit(false),
            internal_recursive_vk_commit: internal_recursive_prover.get_vk_commit(true),
            expected_def_hook_commit: None,
        };
        Ok(VmStarkVerifyingKey { mvk: (*internal_recursive_prover.get_vk()).clone(), baseline })
    }
}

/// The three circuits that verify proofs. Layer 1 has the first, layer 2 the second, and all further
/// layers the third.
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
}
