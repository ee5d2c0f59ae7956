//! The traces of `poseidon2`: chains of 16 permutations, linked by lookups of the state.

use std::array;

use rayon::prelude::*;
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use stwo::core::utils::bit_reverse_coset_to_circle_domain_order;
use stwo::prover::backend::simd::column::BaseColumn;
use stwo::prover::backend::simd::m31::PackedM31;
use stwo::prover::backend::simd::qm31::PackedQM31;
use stwo_constraint_framework::LogupTraceGenerator;

use super::permutation::{N_SBOXES, WIDTH, external_layer, permute};
use super::{Evaluation, evaluation};
use crate::stark::transcript::LookupChallenges;

pub const LOG_CHAIN_LENGTH: u32 = 4;
pub const BUS: u32 = 0;

/// The inputs, then each S-box's cube and output.
const ROUNDS_WIDTH: usize = WIDTH + 2 * N_SBOXES;

type State = [M31; WIDTH];
type PackedState = [PackedM31; WIDTH];

/// The columns of `rounds`, then those of `chains`.
pub fn main_trace(log_rows: u32) -> Vec<Evaluation> {
    let mut inputs = vec![State::default(); 1 << log_rows];
    let chains = inputs.par_chunks_mut(1 << LOG_CHAIN_LENGTH).enumerate().map(|(chain, inputs)| {
        let seed = array::from_fn(|index| M31::from(WIDTH * chain + index));
        let mut state = seed;
        for input in inputs {
            *input = state;
            permute(&mut state, |x| x.square().square() * x);
        }
        (seed, state)
    });
    let (seeds, digests): (Vec<State>, Vec<State>) = chains.unzip();

    let inputs = stored_columns(inputs);
    let n_vectors = inputs[0].data.len();
    let mut sboxes: [_; 2 * N_SBOXES] = array::from_fn(|_| Vec::with_capacity(n_vectors));
    for vector in 0..n_vectors {
        let mut n_done = 0;
        permute(&mut inputs.each_ref().map(|column| column.data[vector]), |x| {
            let cube = x.square() * x;
            let out = cube * x.square();
            sboxes[2 * n_done].push(cube);
            sboxes[2 * n_done + 1].push(out);
            n_done += 1;
            out
        });
    }
    let rounds = inputs.into_iter().chain(sboxes.map(BaseColumn::from_simd));
    rounds.chain(stored_columns(seeds)).chain(stored_columns(digests)).map(evaluation).collect()
}

/// The columns of tree 2, with the lookup sums of `rounds` and of `chains`.
pub fn interaction_trace(
    main: &[Evaluation],
    challenges: &LookupChallenges,
) -> (Vec<Evaluation>, [QM31; 2]) {
    let (rounds, chains) = main.split_at(ROUNDS_WIDTH);
    let state = |columns: &[Evaluation], stride: usize, vector: usize| -> PackedState {
        array::from_fn(|index| columns[stride * index].data[vector])
    };
    let last_outputs = &rounds[ROUNDS_WIDTH - 2 * WIDTH + 1..];
    let (mut columns, rounds_sum) = lookup_columns(rounds, challenges, |vector| {
        let mut output = state(last_outputs, 2, vector);
        external_layer(&mut output);
        [output, state(rounds, 1, vector)]
    });
    let (chains_columns, chains_sum) = lookup_columns(chains, challenges, |vector| {
        [state(chains, 1, vector), state(&chains[WIDTH..], 1, vector)]
    });
    columns.extend(chains_columns);
    (columns, [rounds_sum, chains_sum])
}

/// One batch, in which `states` gives the tuples with the counts 1 and −1.
fn lookup_columns(
    table: &[Evaluation],
    challenges: &LookupChallenges,
    states: impl Fn(usize) -> [PackedState; 2] + Sync,
) -> (Vec<Evaluation>, QM31) {
    let log_rows = table[0].domain.log_size();
    let mut generator = LogupTraceGenerator::new(log_rows);
    let mut column = generator.new_col();
    column.par_iter_mut().enumerate().for_each(|(vector, cell)| {
        let [added, removed]: [PackedQM31; 2] =
            states(vector).map(|tuple| challenges.denominator(BUS, tuple));
        cell.write_frac(removed - added, added * removed);
    });
    column.finalize_col();
    generator.finalize_last()
}

fn stored_columns(mut rows: Vec<State>) -> [BaseColumn; WIDTH] {
    bit_reverse_coset_to_circle_domain_order(&mut rows);
    array::from_fn(|index| rows.iter().map(|row| row[index]).collect())
}
