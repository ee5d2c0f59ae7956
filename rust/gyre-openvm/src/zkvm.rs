//! The `zkvm` feature: Gyre under OpenVM's `VirtualMachine`.

use openvm_circuit::arch::{AirInventory, ChipInventoryError, VmBuilder, VmChipComplex};
use openvm_stark_sdk::config::baby_bear_poseidon2::BabyBearPoseidon2CpuEngine;

use crate::{Backend, Config, GyreEngine};

/// Lets a builder for upstream's CPU engine serve a [`GyreEngine`]. The zkVM's own builders name
/// upstream's device, though their chips only generate traces.
#[derive(Clone, Copy, Debug, Default)]
pub struct GyreBuilder<B>(pub B);

impl<B: VmBuilder<BabyBearPoseidon2CpuEngine>> VmBuilder<GyreEngine> for GyreBuilder<B> {
    type VmConfig = B::VmConfig;
    type RecordArena = B::RecordArena;
    type SystemChipInventory = B::SystemChipInventory;

    fn create_chip_complex(
        &self,
        config: &B::VmConfig,
        circuit: AirInventory<Config>,
        context: &(),
    ) -> Result<
        VmChipComplex<Config, B::RecordArena, Backend, B::SystemChipInventory>,
        ChipInventoryError,
    > {
        self.0.create_chip_complex(config, circuit, context)
    }
}
