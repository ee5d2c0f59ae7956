//! OpenVM's keys and traces for an instance, and their way to any of its engines.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use harness::air::Air;
use harness::io::{Column, Instance};
use openvm_stark_backend::keygen::MultiStarkKeygenBuilder;
use openvm_stark_backend::keygen::types::{MultiStarkProvingKey, MultiStarkVerifyingKey};
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::proof::Proof;
use openvm_stark_backend::prover::{
    AirProvingContext, ColMajorMatrix, CommittedTraceData, DeviceDataTransporter, ProvingContext,
    TraceCommitter,
};
use openvm_stark_backend::verifier::verify;
use openvm_stark_backend::{AirRef, FiatShamirTranscript, StarkEngine, SystemParams};
use openvm_stark_sdk::config::baby_bear_poseidon2::default_duplex_sponge;

use crate::table_air::{LastRow, Partition, TableAir};
use crate::{Config, F};

/// Lowers the instance to the degree that `params` allow. Under Circle, loading does that.
pub fn lower(instance: &mut Instance, params: &SystemParams) -> Result<()> {
    let limit = params.max_constraint_degree.try_into()?;
    instance.lower(limit, limit)
}

pub struct Keys {
    pub proving: MultiStarkProvingKey<Config>,
    pub verifying: MultiStarkVerifyingKey<Config>,
}

impl Keys {
    /// Takes each AIR with whether it is optional.
    pub fn new(params: SystemParams, airs: Vec<(AirRef<Config>, bool)>) -> Result<Self> {
        let mut keygen = MultiStarkKeygenBuilder::new(Config::default_from_params(params));
        for (air, is_optional) in airs {
            if is_optional {
                keygen.add_air(air)
            } else {
                keygen.add_required_air(air)
            };
        }
        let proving = keygen.generate_pk().context("OpenVM's keygen")?;
        Ok(Self { verifying: proving.get_vk(), proving })
    }

    /// `folder` holds the AIR file.
    pub fn of_file(
        params: SystemParams,
        air: &Air,
        folder: &Path,
        last_row: LastRow,
    ) -> Result<Self> {
        let mut airs: Vec<(AirRef<Config>, bool)> = Vec::new();
        for table in &air.tables {
            let own = TableAir::new(table, folder, last_row).with_context(|| table.name.clone())?;
            airs.push((Arc::new(own), table.optional));
        }
        Self::new(params, airs)
    }

    pub fn params(&self) -> &SystemParams {
        &self.proving.params
    }

    /// The verifying key as Gyre reads and exports it.
    pub fn postcard(&self) -> Result<Vec<u8>> {
        postcard::to_allocvec(&self.verifying).map_err(|error| anyhow!("postcard: {error}"))
    }

    pub fn verify(&self, proof: &Proof<Config>) -> Result<()> {
        self.verify_on(&mut default_duplex_sponge(), proof)
    }

    pub fn verify_on(
        &self,
        transcript: &mut impl FiatShamirTranscript<Config>,
        proof: &Proof<Config>,
    ) -> Result<()> {
        let config = Config::default_from_params(self.params().clone());
        Ok(verify(&config, &self.verifying, proof, transcript)?)
    }
}

/// A present table's values on the host.
pub struct Trace {
    pub air_id: usize,
    pub cached: Vec<ColMajorMatrix<F>>,
    pub common: ColMajorMatrix<F>,
    pub public: Vec<F>,
}

impl Trace {
    pub fn all_of(instance: &Instance) -> Result<Vec<Self>> {
        let mut traces = Vec::new();
        for (air_id, (table, values)) in
            instance.air.tables.iter().zip(&instance.tables).enumerate()
        {
            let Some(values) = values else { continue };
            let Partition { cached, common } = Partition::new(table)?;
            traces.push(Self {
                air_id,
                cached: cached.iter().map(|group| matrix(&values.columns, group)).collect(),
                common: matrix(&values.columns, &common),
                public: instance.public_of(table).into_iter().map(F::from_u32).collect(),
            });
        }
        Ok(traces)
    }
}

pub fn matrix(columns: &[Column], chosen: &[usize]) -> ColMajorMatrix<F> {
    let values = chosen.iter().flat_map(|&index| &columns[index]);
    ColMajorMatrix::new(values.map(|&value| F::from_u32(value)).collect(), chosen.len())
}

/// Puts the traces on the engine's device and commits to the cached ones.
pub fn upload<E: StarkEngine<SC = Config>>(
    engine: &E,
    traces: &[Trace],
) -> Result<ProvingContext<E::PB>> {
    let device = engine.device();
    let commit = |matrix| {
        let trace = device.transport_matrix_to_device(matrix);
        let (commitment, data) =
            device.commit(&[&trace]).map_err(|error| anyhow!("a cached trace: {error:?}"))?;
        Ok(CommittedTraceData { commitment, trace, data: Arc::new(data) })
    };
    let mut contexts = Vec::new();
    for trace in traces {
        let cached = trace.cached.iter().map(commit).collect::<Result<_>>()?;
        let common = device.transport_matrix_to_device(&trace.common);
        contexts.push((trace.air_id, AirProvingContext::new(cached, common, trace.public.clone())));
    }
    Ok(ProvingContext::new(contexts))
}
