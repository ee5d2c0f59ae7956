//! The segments' keys for one config. They are upstream's own, and made by its code.

use std::sync::Arc;

use gyre_openvm::{Error, ErrorKind};
use gyre_program::error::catching;
use openvm_circuit::arch::{ExecutorInventory, SystemConfig, VmExecutionConfig};
use openvm_circuit::system::memory::merkle::public_values::PUBLIC_VALUES_AS;
use openvm_recursion_circuit::system::check_param_compatibility;
use openvm_sdk::config::AggregationConfig;
use openvm_sdk::keygen::AppProvingKey;
use openvm_sdk_config::SdkVmConfig;
use openvm_stark_backend::keygen::types::{MultiStarkProvingKey, MultiStarkVerifyingKey};
use openvm_stark_sdk::config::baby_bear_poseidon2::DIGEST_SIZE;

use crate::{Config, F, Result, SC};

pub type Executor = <SdkVmConfig as VmExecutionConfig<F>>::Executor;
pub type VerifyingKey = Arc<MultiStarkVerifyingKey<SC>>;

/// It must own nothing on a GPU: threads that hold it may outlast CUDA, at the exit.
pub struct Keys {
    pub vm_config: SdkVmConfig,
    pub executors: Arc<ExecutorInventory<Executor>>,
    pub segment_key: Arc<MultiStarkProvingKey<SC>>,
    pub segment_verifying_key: VerifyingKey,
}

pub fn refused_config(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidInput, format!("OpenVM refuses the config: {cause}"))
}

/// Upstream would find out only in the last segment.
fn check_public_values(system: &SystemConfig) -> Result<()> {
    let space = system.memory_config.addr_spaces.get(PUBLIC_VALUES_AS as usize);
    let (count, n_cells) = (system.num_public_values, space.map_or(0, |space| space.num_cells));
    if count.is_power_of_two() && (DIGEST_SIZE..=n_cells).contains(&count) {
        return Ok(());
    }
    Err(refused_config(format!(
        "num_public_values is {count}, and must be a power of two from {DIGEST_SIZE} to the \
         {n_cells} cells of address space {PUBLIC_VALUES_AS}"
    )))
}

impl Keys {
    pub fn new(config: &Config, segment_bytes: usize) -> Result<Self> {
        let make = || {
            let mut vm_config = config.app_vm_config.clone().optimize();
            check_public_values(vm_config.as_ref())?;
            vm_config.as_mut().segmentation_max_memory = segment_bytes;
            let above = AggregationConfig::default().params;
            check_param_compatibility(&config.system_params, &above.leaf, &above.internal);
            let executors = vm_config.create_executors().map_err(refused_config)?.into();
            let config = Config::new(vm_config.clone(), config.system_params.clone());
            let key = AppProvingKey::keygen(config).map_err(refused_config)?;
            let segment_key = key.app_vm_pk.vm_pk.clone();
            let segment_verifying_key = segment_key.get_vk().into();
            Ok(Self { vm_config, executors, segment_key, segment_verifying_key })
        };
        catching(make, |cause| refused_config(cause))?
    }

    pub fn system(&self) -> &SystemConfig {
        self.vm_config.as_ref()
    }
}
