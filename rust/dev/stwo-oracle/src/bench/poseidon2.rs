//! `poseidon2`: the tables `rounds` and `chains`, under the transcript of
//! `docs/specification/transcript.md`.

use std::array;

use anyhow::{Result, ensure};
use num_traits::{One, Zero};
use stwo::core::Fraction;
use stwo::core::channel::{Blake2sChannel, Channel};
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;
use stwo::core::proof_of_work::GrindOps;
use stwo::prover::backend::simd::SimdBackend;
use stwo_constraint_framework::{
    EvalAtRow, FrameworkComponent, FrameworkEval, TraceLocationAllocator,
};

use super::permutation::{WIDTH, permute};
use super::poseidon2_trace::{BUS, LOG_CHAIN_LENGTH, interaction_trace, main_trace};
use super::{Evaluation, Prover, Stark, Verifier, Workload, commit, log_heights};
use crate::stark::transcript::{LookupChallenges, lookup_pow_bits, mix_statement};

/// Keeps `chains` tall enough for Stwo's vectorised constraint evaluation.
const MIN_LOG_ROWS: u32 = 9;

pub struct Poseidon2 {
    air_digest: [u8; 32],
    /// Of `rounds`, then of `chains`.
    log_rows: [u32; 2],
    trace: Vec<Evaluation>,
}

pub struct LookupClaim {
    nonce: u64,
    sums: [QM31; 2],
}

impl Poseidon2 {
    pub fn new(log_rows: u32, air_digest: [u8; 32]) -> Result<Self> {
        ensure!(log_rows >= MIN_LOG_ROWS, "poseidon2 needs --log-rows {MIN_LOG_ROWS} or more");
        Ok(Self {
            air_digest,
            log_rows: [log_rows, log_rows - LOG_CHAIN_LENGTH],
            trace: main_trace(log_rows),
        })
    }

    fn channel(&self, config: &PcsConfig) -> Blake2sChannel {
        let mut channel = Blake2sChannel::default();
        mix_statement(&mut channel, false, &self.air_digest, &self.log_rows, &[], config);
        channel
    }

    fn lookup_pow_bits(&self) -> u32 {
        lookup_pow_bits(self.log_rows.into_iter().flat_map(|log_rows| [(log_rows, WIDTH); 2]))
    }

    fn components<'a>(
        &self,
        challenges: &'a LookupChallenges,
        sums: [QM31; 2],
    ) -> (FrameworkComponent<Rounds<'a>>, FrameworkComponent<Chains<'a>>) {
        let allocator = &mut TraceLocationAllocator::default();
        let rounds = Rounds { log_rows: self.log_rows[0], challenges };
        let chains = Chains { log_rows: self.log_rows[1], challenges };
        (
            FrameworkComponent::new(allocator, rounds, sums[0]),
            FrameworkComponent::new(allocator, chains, sums[1]),
        )
    }
}

impl Workload for Poseidon2 {
    type Claim = LookupClaim;

    fn main_trace(&self) -> &[Evaluation] {
        &self.trace
    }

    fn prove(
        &self,
        mut prover: Prover,
        main_trace: Vec<Evaluation>,
    ) -> Result<(LookupClaim, Stark)> {
        let channel = &mut self.channel(&prover.config);
        commit(&mut prover, channel, Vec::new());
        commit(&mut prover, channel, main_trace);
        let mut nonce = 0;
        if self.lookup_pow_bits() > 0 {
            nonce = SimdBackend::grind(channel, self.lookup_pow_bits());
            channel.mix_u64(nonce);
        }
        let challenges = LookupChallenges::draw(channel, WIDTH);
        let (columns, sums) = interaction_trace(&self.trace, &challenges);
        channel.mix_felts(&sums);
        commit(&mut prover, channel, columns);
        let (rounds, chains) = self.components(&challenges, sums);
        Ok((
            LookupClaim { nonce, sums },
            stwo::prover::prove(&[&rounds, &chains], channel, prover)?,
        ))
    }

    fn verify(&self, mut verifier: Verifier, claim: LookupClaim, stark: Stark) -> Result<()> {
        ensure!((claim.sums[0] + claim.sums[1]).is_zero(), "the lookup sums do not cancel");
        let channel = &mut self.channel(&verifier.config);
        verifier.commit(stark.commitments[0], &[], channel);
        verifier.commit(stark.commitments[1], &log_heights(&self.trace), channel);
        if self.lookup_pow_bits() > 0 {
            ensure!(
                channel.verify_pow_nonce(self.lookup_pow_bits(), claim.nonce),
                "the lookup nonce is wrong"
            );
            channel.mix_u64(claim.nonce);
        }
        let challenges = LookupChallenges::draw(channel, WIDTH);
        channel.mix_felts(&claim.sums);
        let interaction_heights = self.log_rows.map(|log_rows| [log_rows; 4]);
        verifier.commit(stark.commitments[2], interaction_heights.as_flattened(), channel);
        let (rounds, chains) = self.components(&challenges, claim.sums);
        Ok(stwo::core::verifier::verify(&[&rounds, &chains], channel, &mut verifier, stark)?)
    }
}

struct Rounds<'a> {
    log_rows: u32,
    challenges: &'a LookupChallenges,
}

impl FrameworkEval for Rounds<'_> {
    fn log_size(&self) -> u32 {
        self.log_rows
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_rows + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let input = next_state(&mut eval);
        let mut state = input.clone();
        permute(&mut state, |x| {
            let (cube, out, square) = (eval.next_trace_mask(), eval.next_trace_mask(), x.square());
            eval.add_constraint(cube.clone() - square.clone() * x);
            eval.add_constraint(out.clone() - cube * square);
            out
        });
        exchange(&mut eval, self.challenges, state, input);
        eval
    }
}

struct Chains<'a> {
    log_rows: u32,
    challenges: &'a LookupChallenges,
}

impl FrameworkEval for Chains<'_> {
    fn log_size(&self) -> u32 {
        self.log_rows
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_rows + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let (seed, digest) = (next_state(&mut eval), next_state(&mut eval));
        exchange(&mut eval, self.challenges, seed, digest);
        eval
    }
}

fn next_state<E: EvalAtRow>(eval: &mut E) -> [E::F; WIDTH] {
    array::from_fn(|_| eval.next_trace_mask())
}

/// A table's one batch: `added` with the count 1 and `removed` with −1. Their order is immaterial.
fn exchange<E: EvalAtRow>(
    eval: &mut E,
    challenges: &LookupChallenges,
    added: [E::F; WIDTH],
    removed: [E::F; WIDTH],
) {
    for (count, tuple) in [(E::EF::one(), added), (-E::EF::one(), removed)] {
        eval.write_logup_frac(Fraction::new(
            count,
            challenges.denominator::<E::F, E::EF>(BUS, tuple),
        ));
    }
    eval.finalize_logup_in_pairs();
}
