//! A statement that `gyre-openvm` exported: `key.bin`, `air.json`, fixed columns and `traces/`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use harness::Protocol;
use harness::io::{Column, Instance, TableValues};
use openvm_stark_backend::StarkProtocolConfig;
use openvm_stark_backend::keygen::types::{
    MultiStarkProvingKey, MultiStarkVerifyingKey, StarkProvingKey,
};
use openvm_stark_backend::prover::stacked_pcs::{StackedPcsData, stacked_commit};
use openvm_stark_sdk::config::baby_bear_poseidon2::Digest;

use super::workload::Workload;
use crate::statement::{Keys, Trace, matrix};
use crate::{Config, F};

pub fn workload(folder: &Path) -> Result<Workload> {
    let instance = Instance::load(folder, Protocol::Swirl)?;
    let bytes = fs::read(folder.join("key.bin")).context("key.bin")?;
    let verifying: MultiStarkVerifyingKey<Config> =
        postcard::from_bytes(&bytes).map_err(|error| anyhow!("key.bin: {error}"))?;
    let key = &verifying.inner;
    ensure!(key.per_air.len() == instance.air.tables.len(), "key.bin has other tables");

    let config = Config::default_from_params(key.params.clone());
    let mut per_air = Vec::new();
    for (table, vk) in instance.air.tables.iter().zip(&key.per_air) {
        let fixed = TableValues::read_fixed(table, folder, Protocol::Swirl.field())?;
        let preprocessed_data =
            if fixed.is_empty() { None } else { Some(Arc::new(commit(&config, &fixed)?)) };
        let (air_name, vk) = (table.name.clone(), vk.clone());
        per_air.push(StarkProvingKey { air_name, vk, preprocessed_data });
    }
    let proving = MultiStarkProvingKey {
        per_air,
        trace_height_constraints: key.trace_height_constraints.clone(),
        max_constraint_degree: key.params.max_constraint_degree,
        params: key.params.clone(),
        vk_pre_hash: verifying.pre_hash,
    };
    Ok(Workload { keys: Keys { proving, verifying }, traces: Trace::all_of(&instance)? })
}

fn commit(config: &Config, columns: &[Column]) -> Result<StackedPcsData<F, Digest>> {
    let (params, all) = (config.params(), Vec::from_iter(0..columns.len()));
    let (_, data) = stacked_commit(
        config.hasher(),
        params.l_skip,
        params.n_stack,
        params.log_blowup,
        params.k_whir(),
        &[&matrix(columns, &all)],
    )?;
    Ok(data)
}
