//! The prover's parameters: upstream's defaults, and its file of them.

use std::path::Path;

use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant;

use crate::error::about_file;
use crate::{ChannelHash, ProverParameters, Result, files};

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

/// Reads upstream's parameter file.
pub fn read_params(path: &Path) -> Result<ProverParameters> {
    let text = files::read_text(path, 1 << 20)?;
    let params: ProverParameters =
        serde_json::from_str(&text).map_err(|error| about_file(path, error))?;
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
