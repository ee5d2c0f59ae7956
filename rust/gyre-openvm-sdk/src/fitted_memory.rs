//! Upstream's chips for the GPU hash all of the memory that the config allows, for each segment: 4 GiB
//! of tree over 512 MiB. These hash only as much as they are given.

use gyre_openvm::GyreBuilder;
use openvm_circuit::arch::{
    AirInventory, ChipInventoryError, DenseRecordArena, VmBuilder, VmChipComplex,
};
use openvm_circuit::system::cuda::SystemChipInventoryGPU;
use openvm_circuit::system::cuda::merkle_tree::MemoryMerkleTree;
use openvm_circuit::system::memory::online::GuestMemory;
use openvm_circuit::system::{SystemChipComplex, SystemRecords};
use openvm_cuda_common::stream::GpuDeviceCtx;
use openvm_sdk_config::{SdkVmConfig, SdkVmGpuBuilder};
use openvm_stark_backend::prover::{AirProvingContext, CommittedTraceData};
use openvm_stark_sdk::config::baby_bear_poseidon2::Digest;

use crate::{Backend, Engine, F, SC};

#[derive(Default)]
pub struct FittedBuilder;

pub struct FittedChips(SystemChipInventoryGPU);

impl VmBuilder<Engine> for FittedBuilder {
    type VmConfig = SdkVmConfig;
    type RecordArena = DenseRecordArena;
    type SystemChipInventory = FittedChips;

    fn create_chip_complex(
        &self,
        config: &SdkVmConfig,
        circuit: AirInventory<SC>,
        context: &GpuDeviceCtx,
    ) -> Result<VmChipComplex<SC, DenseRecordArena, Backend, FittedChips>, ChipInventoryError> {
        let builder = GyreBuilder(SdkVmGpuBuilder);
        let chips = VmBuilder::<Engine>::create_chip_complex(&builder, config, circuit, context)?;
        Ok(VmChipComplex { system: FittedChips(chips.system), inventory: chips.inventory })
    }
}

impl SystemChipComplex<DenseRecordArena, Backend> for FittedChips {
    fn transport_init_memory_to_device(&mut self, memory: &GuestMemory) {
        let chips = &mut self.0.memory_inventory;
        let mut config = chips.merkle_tree.mem_config().clone();
        config.addr_spaces = memory.memory.config.clone();
        chips.merkle_tree =
            MemoryMerkleTree::new(config, chips.hasher_chip.clone(), chips.device_ctx.clone());
        self.0.transport_init_memory_to_device(memory);
    }

    fn load_program(&mut self, program: CommittedTraceData<Backend>) {
        self.0.load_program(program);
    }

    fn generate_proving_ctx(
        &mut self,
        records: SystemRecords<F>,
        arenas: Vec<DenseRecordArena>,
    ) -> Vec<AirProvingContext<Backend>> {
        self.0.generate_proving_ctx(records, arenas)
    }

    fn memory_top_tree(&self) -> Option<&[Digest]> {
        self.0.memory_top_tree()
    }
}
