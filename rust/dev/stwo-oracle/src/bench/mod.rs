//! Times Gyre's built-in workloads, written natively for Stwo's `SimdBackend`, at Gyre's default
//! settings.

mod fibonacci;
mod permutation;
mod poseidon2;
mod poseidon2_trace;

use anyhow::{Context, Result};
use harness::timed_ms;
use stwo::core::channel::Blake2sChannel;
use stwo::core::fields::m31::M31;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::{CommitmentSchemeVerifier, PcsConfig};
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::proof::StarkProof;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sMerkleChannel, Blake2sMerkleHasher};
use stwo::prover::CommitmentSchemeProver;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::backend::simd::column::BaseColumn;
use stwo::prover::mempool::BaseColumnPool;
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::{CircleEvaluation, PolyOps};

pub use fibonacci::Fibonacci;
pub use poseidon2::Poseidon2;

pub type Evaluation = CircleEvaluation<SimdBackend, M31, BitReversedOrder>;
pub type Prover<'a> = CommitmentSchemeProver<'a, SimdBackend, Blake2sMerkleChannel>;
pub type Verifier = CommitmentSchemeVerifier<Blake2sMerkleChannel>;
pub type Stark = StarkProof<Blake2sMerkleHasher>;

const CONFIG: PcsConfig = PcsConfig {
    pow_bits: 26,
    fri_config: FriConfig {
        log_blowup_factor: 1,
        log_last_layer_degree_bound: 0,
        n_queries: 70,
        fold_step: 1,
    },
    lifting_log_size: None,
};

pub trait Workload {
    /// What the verifier needs besides Stwo's proof.
    type Claim;

    fn main_trace(&self) -> &[Evaluation];

    /// `main_trace` is a copy of the workload's own, for Stwo to consume.
    fn prove(&self, prover: Prover, main_trace: Vec<Evaluation>) -> Result<(Self::Claim, Stark)>;

    fn verify(&self, verifier: Verifier, claim: Self::Claim, stark: Stark) -> Result<()>;
}

pub struct Measurement {
    pub runs_ms: Vec<f64>,
    pub stark_json: String,
}

/// One warm-up, which also fills the memory pool, then `repeats` timed proofs. Each is verified.
pub fn measure(workload: &impl Workload, repeats: u32) -> Result<Measurement> {
    let heights = log_heights(workload.main_trace()).into_iter();
    let log_extended = heights.max().context("no columns")? + CONFIG.fri_config.log_blowup_factor;
    let domain = CanonicCoset::new(log_extended).circle_domain();
    let twiddles = SimdBackend::precompute_twiddles(domain.half_coset);
    let pool = BaseColumnPool::new();

    let run = || -> Result<(f64, String)> {
        let main_trace = workload.main_trace().to_vec();
        let (result, ms) = timed_ms(|| {
            let mut prover = Prover::with_memory_pool(CONFIG, &twiddles, &pool);
            prover.set_store_polynomials_coefficients();
            workload.prove(prover, main_trace)
        });
        let (claim, stark) = result?;
        let stark_json = serde_json::to_string(&stark)?;
        workload
            .verify(Verifier::new(CONFIG), claim, stark)
            .context("Stwo rejects its own proof")?;
        Ok((ms, stark_json))
    };
    let (_, stark_json) = run()?;
    let runs_ms = (0..repeats).map(|_| Ok(run()?.0)).collect::<Result<_>>()?;
    Ok(Measurement { runs_ms, stark_json })
}

pub fn evaluation(column: BaseColumn) -> Evaluation {
    Evaluation::new(CanonicCoset::new(column.length.ilog2()).circle_domain(), column)
}

pub fn commit(prover: &mut Prover, channel: &mut Blake2sChannel, columns: Vec<Evaluation>) {
    let mut tree = prover.tree_builder();
    tree.extend_evals(columns);
    tree.commit(channel);
}

pub fn log_heights(columns: &[Evaluation]) -> Vec<u32> {
    columns.iter().map(|column| column.domain.log_size()).collect()
}
