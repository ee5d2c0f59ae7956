//! `fibonacci`: 100 columns with c = a² + b² along the row, on a channel that absorbs no statement.

use anyhow::{Result, ensure};
use num_traits::Zero;
use stwo::core::channel::Blake2sChannel;
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use stwo::prover::backend::simd::column::BaseColumn;
use stwo::prover::backend::simd::m31::LOG_N_LANES;
use stwo_constraint_framework::{
    EvalAtRow, FrameworkComponent, FrameworkEval, TraceLocationAllocator,
};

use super::{Evaluation, Prover, Stark, Verifier, Workload, commit, evaluation, log_heights};

const N_COLUMNS: usize = 100;

pub struct Fibonacci {
    trace: Vec<Evaluation>,
    component: FrameworkComponent<SumsOfSquares>,
}

impl Fibonacci {
    pub fn new(log_rows: u32) -> Result<Self> {
        ensure!(log_rows >= LOG_N_LANES, "fibonacci needs --log-rows {LOG_N_LANES} or more");
        // The row that starts (1, i) is the i-th in Stwo's storage order, not in execution order.
        let stored_rows = || 0..1 << log_rows;
        let mut columns: Vec<BaseColumn> =
            vec![stored_rows().map(|_| M31(1)).collect(), stored_rows().map(M31).collect()];
        for index in 2..N_COLUMNS {
            let pairs = columns[index - 2].data.iter().zip(&columns[index - 1].data);
            columns
                .push(BaseColumn::from_simd(pairs.map(|(a, b)| a.square() + b.square()).collect()));
        }
        let allocator = &mut TraceLocationAllocator::default();
        Ok(Self {
            trace: columns.into_iter().map(evaluation).collect(),
            component: FrameworkComponent::new(allocator, SumsOfSquares { log_rows }, QM31::zero()),
        })
    }
}

impl Workload for Fibonacci {
    type Claim = ();

    fn main_trace(&self) -> &[Evaluation] {
        &self.trace
    }

    fn prove(&self, mut prover: Prover, main_trace: Vec<Evaluation>) -> Result<((), Stark)> {
        let channel = &mut Blake2sChannel::default();
        commit(&mut prover, channel, Vec::new());
        commit(&mut prover, channel, main_trace);
        Ok(((), stwo::prover::prove(&[&self.component], channel, prover)?))
    }

    fn verify(&self, mut verifier: Verifier, (): (), stark: Stark) -> Result<()> {
        let channel = &mut Blake2sChannel::default();
        verifier.commit(stark.commitments[0], &[], channel);
        verifier.commit(stark.commitments[1], &log_heights(&self.trace), channel);
        Ok(stwo::core::verifier::verify(&[&self.component], channel, &mut verifier, stark)?)
    }
}

struct SumsOfSquares {
    log_rows: u32,
}

impl FrameworkEval for SumsOfSquares {
    fn log_size(&self) -> u32 {
        self.log_rows
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_rows + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        // Each square serves two constraints.
        let mut squares = [(); 2].map(|()| eval.next_trace_mask().square());
        for index in 2..N_COLUMNS {
            let value = eval.next_trace_mask();
            eval.add_constraint(value.clone() - (squares[0].clone() + squares[1].clone()));
            squares[index % 2] = value.square();
        }
        eval
    }
}
