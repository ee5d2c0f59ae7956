//! A table's columns of tree 2, row by row. Stwo's own generator needs 16 rows or more.

use harness::io::TableValues;
use num_traits::Zero;
use rayon::prelude::*;
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;

use super::transcript::LookupChallenges;
use super::{Column, TableLayout};

/// The columns and the lookup sum of a table that has lookups.
pub fn interaction_trace(
    layout: &TableLayout,
    values: &TableValues,
    challenges: &LookupChallenges,
) -> (Vec<Column>, QM31) {
    let n_rows = values.rows();
    let mut rows: Vec<Vec<QM31>> = (0..n_rows)
        .into_par_iter()
        .map(|row| sums_along_row(layout, values, challenges, row))
        .collect();

    let last = layout.n_batches() - 1;
    let lookup_sum: QM31 = rows.iter().map(|row| row[last]).sum();
    let mean = lookup_sum / M31::from(n_rows);
    let mut running = QM31::zero();
    for row in &mut rows {
        running += row[last] - mean;
        row[last] = running;
    }

    let column =
        |index: usize| rows.iter().map(|row| row[index / 4].to_m31_array()[index % 4]).collect();
    ((0..4 * layout.n_batches()).map(column).collect(), lookup_sum)
}

/// For each batch, the sum of the row's fractions up to and including it.
fn sums_along_row(
    layout: &TableLayout,
    values: &TableValues,
    challenges: &LookupChallenges,
    row: usize,
) -> Vec<QM31> {
    let program = &layout.program;
    let nodes = layout.evaluate(|read| M31(values.at(program.reads[read], row)));
    let mut sums = vec![QM31::zero(); layout.n_batches()];
    for (lookup, &batch) in program.lookups.iter().zip(&layout.batch_of_lookup) {
        let tuple = lookup.values.iter().map(|&value| nodes[value]);
        let denominator: QM31 = challenges.denominator(lookup.bus_number, tuple);
        let fraction = denominator.inverse() * nodes[lookup.count];
        sums[batch..].iter_mut().for_each(|sum| *sum += fraction);
    }
    sums
}
