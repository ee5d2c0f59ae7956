//! The `zkvm` feature: Gyre under OpenVM's `VirtualMachine`.

use openvm_circuit::arch::{AirInventory, ChipInventoryError, VmBuilder, VmChipComplex};
use openvm_stark_backend::{EngineDeviceCtx, StarkEngine};
use openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2CpuEngine;

use crate::{Config, GyreEngine};

/// Lets a builder for one of upstream's engines serve Gyre's in its place. The zkVM's own builders
/// name upstream's engine, though their chips only generate traces.
#[derive(Clone, Copy, Debug, Default)]
pub struct GyreBuilder<B>(pub B);

macro_rules! forward {
    ($engine:ty, $upstream:ty) => {
        impl<B: VmBuilder<$upstream>> VmBuilder<$engine> for GyreBuilder<B> {
            type VmConfig = B::VmConfig;
            type RecordArena = B::RecordArena;
            type SystemChipInventory = B::SystemChipInventory;

            fn create_chip_complex(
                &self,
                config: &B::VmConfig,
                circuit: AirInventory<Config>,
                context: &EngineDeviceCtx<$engine>,
            ) -> Result<
                VmChipComplex<
                    Config,
                    B::RecordArena,
                    <$engine as StarkEngine>::PB,
                    B::SystemChipInventory,
                >,
                ChipInventoryError,
            > {
                self.0.create_chip_complex(config, circuit, context)
            }
        }
    };
}

forward!(GyreEngine, BabyBearPoseidon2CpuEngine);
#[cfg(feature = "cuda")]
forward!(crate::GyreGpuEngine, openvm_cuda_backend::BabyBearPoseidon2GpuEngine);
