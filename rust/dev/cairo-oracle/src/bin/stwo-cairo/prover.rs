//! Upstream's prover at its best: with everything precomputed that can be.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context as _, Result};
use cairo_air::CairoProof;
use cairo_air::utils::{ProofFormat, serialize_proof_to_file};
use cairo_oracle::milliseconds;
use clap::ValueEnum;
use serde::Serialize;
use stwo::core::channel::MerkleChannel;
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::utils::MaybeOwned;
use stwo::core::vcs_lifted::MerkleHasherLifted;
use stwo::prover::CommitmentTreeProver;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::mempool::BaseColumnPool;
use stwo::prover::poly::circle::PolyOps;
use stwo_cairo_adapter::ProverInput;
use stwo_cairo_prover::prover::{ProverParameters, prove_cairo_with_precompute};
use stwo_cairo_prover::witness::preprocessed_trace::gen_trace;
use stwo_cairo_serialize::CairoSerialize;
use tracing::{Subscriber, span};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, Registry};

/// No table that a test or a benchmark makes is taller.
const LOG_TALLEST: u32 = 25;

pub struct Times {
    pub preprocessing_ms: f64,
    pub first_traces_ms: f64,
    /// From finished base traces: the first proof, and then the warm ones.
    pub proving_ms: Vec<f64>,
}

/// Notes when upstream has written the base trace.
#[derive(Clone, Default)]
struct TraceWatch(Arc<Mutex<Option<Instant>>>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TraceWatch {
    fn on_close(&self, id: span::Id, context: Context<'_, S>) {
        if context.span(&id).is_some_and(|span| span.name() == "Write base trace") {
            *self.0.lock().unwrap() = Some(Instant::now());
        }
    }
}

pub fn prove<MC: MerkleChannel>(
    input: &ProverInput,
    params: ProverParameters,
    repeats: usize,
) -> Result<(CairoProof<MC::H>, Times)>
where
    SimdBackend: BackendForChannel<MC>,
{
    let start = Instant::now();
    let log_blowup = params.pcs_config.fri_config.log_blowup_factor;
    let lifting = params.pcs_config.lifting_log_size;
    let domain = CanonicCoset::new(lifting.unwrap_or(LOG_TALLEST + log_blowup)).circle_domain();
    let twiddles = SimdBackend::precompute_twiddles(domain.half_coset);
    let columns = Arc::new(params.preprocessed_trace.to_preprocessed_trace());
    let pool = BaseColumnPool::new();
    let tree = CommitmentTreeProver::<SimdBackend, MC>::new(
        SimdBackend::interpolate_columns(gen_trace(columns.clone()), &twiddles),
        log_blowup,
        &twiddles,
        params.store_polynomials_coefficients,
        lifting,
        &pool,
    );
    let preprocessing_ms = milliseconds(start.elapsed());

    let watch = TraceWatch::default();
    let _watching = tracing::subscriber::set_default(Registry::default().with(watch.clone()));
    let prove_once = || -> Result<_> {
        let (columns, tree, input) = (columns.clone(), MaybeOwned::Borrowed(&tree), input.clone());
        let start = Instant::now();
        let proof = prove_cairo_with_precompute(&pool, &twiddles, columns, tree, input, params)?;
        let written = watch.0.lock().unwrap().take().context("no base trace was written")?;
        Ok((proof, milliseconds(written - start), milliseconds(written.elapsed())))
    };
    let (proof, first_traces_ms, first_ms) = prove_once()?;
    let mut proving_ms = vec![first_ms];
    for _ in 0..repeats {
        proving_ms.push(prove_once()?.2);
    }
    Ok((proof, Times { preprocessing_ms, first_traces_ms, proving_ms }))
}

pub fn write_every_format<H>(proof: &CairoProof<H>, folder: &Path) -> Result<()>
where
    H: MerkleHasherLifted<Hash: CairoSerialize> + Serialize,
{
    fs::create_dir_all(folder)?;
    for format in ProofFormat::value_variants() {
        let name = format.to_possible_value().context("a format has no name")?;
        serialize_proof_to_file(proof, &folder.join(name.get_name()), format.clone())?;
    }
    Ok(())
}
