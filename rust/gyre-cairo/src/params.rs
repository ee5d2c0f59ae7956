//! The prover's parameters: upstream's defaults, and its file of them.

use std::path::Path;

use serde::Deserialize;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant;

use crate::error::about_file;
use crate::{ChannelHash, ProverParameters, Result, files, strict_json};

/// The defaults are upstream's, so that default proofs are equal too.
pub const DEFAULT_PARAMS: ProverParameters = ProverParameters {
    channel_hash: ChannelHash::Blake2s,
    channel_salt: 0,
    pcs_config: PcsConfig {
        pow_bits: 26,
        fri_config: FriConfig {
            log_blowup_factor: 1,
            log_last_layer_degree_bound: 0,
            n_queries: 70,
            fold_step: 1,
        },
        lifting_log_size: None,
    },
    preprocessed_trace: PreProcessedTraceVariant::Canonical,
    store_polynomials_coefficients: false,
    include_all_preprocessed_columns: false,
};

/// Upstream's file, in which other revisions leave out keys. The three settings that give a proof its
/// security have no default apart from each other.
#[derive(Deserialize)]
struct File {
    channel_hash: Option<ChannelHash>,
    channel_salt: Option<u32>,
    pcs_config: Option<PcsKeys>,
    preprocessed_trace: Option<PreProcessedTraceVariant>,
    store_polynomials_coefficients: Option<bool>,
    include_all_preprocessed_columns: Option<bool>,
}

#[derive(Deserialize)]
struct PcsKeys {
    pow_bits: u32,
    fri_config: FriKeys,
    lifting_log_size: Option<u32>,
}

#[derive(Deserialize)]
struct FriKeys {
    log_blowup_factor: u32,
    n_queries: usize,
    log_last_layer_degree_bound: Option<u32>,
    fold_step: Option<u32>,
}

impl From<PcsKeys> for PcsConfig {
    fn from(PcsKeys { pow_bits, fri_config: fri, lifting_log_size }: PcsKeys) -> Self {
        let usual = DEFAULT_PARAMS.pcs_config.fri_config;
        let fri_config = FriConfig {
            log_blowup_factor: fri.log_blowup_factor,
            n_queries: fri.n_queries,
            log_last_layer_degree_bound: fri
                .log_last_layer_degree_bound
                .unwrap_or(usual.log_last_layer_degree_bound),
            fold_step: fri.fold_step.unwrap_or(usual.fold_step),
        };
        Self { pow_bits, fri_config, lifting_log_size }
    }
}

/// Reads upstream's parameter file. A key that stwo-cairo 1.3.0 does not have is refused, since in
/// the revision that has it, it may change the proof.
pub fn read_params(path: &Path) -> Result<ProverParameters> {
    let text = files::read_text(path, 1 << 20)?;
    let file: File = strict_json::parse(&text).map_err(|cause| {
        about_file(path, format!("these are not parameters of stwo-cairo 1.3.0: {cause}"))
    })?;
    let usual = DEFAULT_PARAMS;
    let params = ProverParameters {
        channel_hash: file.channel_hash.unwrap_or(usual.channel_hash),
        channel_salt: file.channel_salt.unwrap_or(usual.channel_salt),
        pcs_config: file.pcs_config.map_or(usual.pcs_config, Into::into),
        preprocessed_trace: file.preprocessed_trace.unwrap_or(usual.preprocessed_trace),
        store_polynomials_coefficients: file.store_polynomials_coefficients.unwrap_or_default(),
        include_all_preprocessed_columns: file.include_all_preprocessed_columns.unwrap_or_default(),
    };
    check_config(&params.pcs_config).map_err(|cause| about_file(path, cause))?;
    Ok(params)
}

/// Reading a `PcsConfig` checks nothing.
pub fn check_config(config: &PcsConfig) -> Result<(), String> {
    let fri = config.fri_config;
    let settings = [
        ("pow_bits", config.pow_bits.into(), 0..=32),
        ("log_blowup_factor", fri.log_blowup_factor.into(), 1..=16),
        ("log_last_layer_degree_bound", fri.log_last_layer_degree_bound.into(), 0..=10),
        ("n_queries", fri.n_queries as u64, 1..=4096),
        ("fold_step", fri.fold_step.into(), 1..=8),
        ("lifting_log_size", config.lifting_log_size.unwrap_or(1).into(), 1..=30),
    ];
    for (name, value, range) in settings {
        if !range.contains(&value) {
            let (least, most) = range.into_inner();
            return Err(format!("{name} is {value}, but must be from {least} to {most}"));
        }
    }
    Ok(())
}
