//! The sizes and the components that `docs/specification/hiding.md` gives a hidden proof.

use gyre_files::air::{Program, Source};
use stwo::core::ColumnVec;
use stwo::core::air::Component;
use stwo::core::air::accumulation::PointEvaluationAccumulator;
use stwo::core::circle::CirclePoint;
use stwo::core::constraints::coset_vanishing;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::TreeVec;
use stwo::core::poly::circle::CanonicCoset;
use stwo_constraint_framework::ORIGINAL_TRACE_IDX;

use crate::component::TableComponent;

/// By tree, the columns that follow all the tables': the composition mask and the FRI mask in tree
/// 1, and the salt in tree 2.
pub(crate) const N_MASK_COLUMNS: [usize; 3] = [0, 8, 4];

/// The *h* of each column, given the present tables' programs.
pub fn n_random_coefficients<'a>(programs: impl Iterator<Item = &'a Program>, queries: u32) -> u64 {
    let most_shifts = |program: &Program| {
        let sources = program.reads.iter().map(|read| read.source);
        let columns = sources.filter(|source| matches!(source, Source::Column(_)));
        columns.map(|column| program.shifts_of(column).len()).max()
    };
    let most_offsets = 1 + programs.filter_map(most_shifts).fold(1, usize::max);
    most_offsets as u64 * (u64::from(queries) + 4) + 2
}

/// The log of a table's *N*.
pub(crate) fn log_size(log_rows: u32, n_random_coefficients: u64) -> u32 {
    ((1 << log_rows) + 3 * n_random_coefficients / 2).ilog2() + 1
}

/// A table whose columns have 2^`log_growth` coefficients for each row. Stwo's framework takes the
/// rows to fill the lifted coset whose size it is given, so it is given a smaller one.
pub(crate) struct GrownTable<'a> {
    pub table: TableComponent<'a>,
    pub log_growth: u32,
}

impl Component for GrownTable<'_> {
    fn n_constraints(&self) -> usize {
        self.table.n_constraints()
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.table.max_constraint_log_degree_bound() + self.log_growth
    }

    fn trace_log_degree_bounds(&self) -> TreeVec<ColumnVec<u32>> {
        self.table.trace_log_degree_bounds().map_cols(|log_rows| log_rows + self.log_growth)
    }

    fn mask_points(
        &self,
        point: CirclePoint<QM31>,
        log_lifted: u32,
    ) -> TreeVec<ColumnVec<Vec<CirclePoint<QM31>>>> {
        self.table.mask_points(point, log_lifted - self.log_growth)
    }

    fn preprocessed_column_indices(&self) -> ColumnVec<usize> {
        self.table.preprocessed_column_indices().to_vec()
    }

    fn evaluate_constraint_quotients_at_point(
        &self,
        point: CirclePoint<QM31>,
        samples: &TreeVec<ColumnVec<Vec<QM31>>>,
        accumulator: &mut PointEvaluationAccumulator,
        log_lifted: u32,
    ) {
        let log_coset = log_lifted - self.log_growth;
        self.table.evaluate_constraint_quotients_at_point(point, samples, accumulator, log_coset);
    }
}

/// The last component. It constrains nothing, and adds a random polynomial to the composition.
pub(crate) struct Masks {
    /// The log of *L*.
    pub log_size: u32,
    /// Before the composition's.
    pub n_trees: usize,
}

impl Masks {
    fn for_each_column<T: Clone>(&self, value: T) -> TreeVec<ColumnVec<T>> {
        let widths = N_MASK_COLUMNS[..self.n_trees].iter();
        TreeVec(widths.map(|&width| vec![value.clone(); width]).collect())
    }
}

impl Component for Masks {
    fn n_constraints(&self) -> usize {
        1
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_size + 1
    }

    fn trace_log_degree_bounds(&self) -> TreeVec<ColumnVec<u32>> {
        self.for_each_column(self.log_size)
    }

    fn mask_points(
        &self,
        point: CirclePoint<QM31>,
        _log_lifted: u32,
    ) -> TreeVec<ColumnVec<Vec<CirclePoint<QM31>>>> {
        self.for_each_column(vec![point])
    }

    fn preprocessed_column_indices(&self) -> ColumnVec<usize> {
        Vec::new()
    }

    fn evaluate_constraint_quotients_at_point(
        &self,
        point: CirclePoint<QM31>,
        samples: &TreeVec<ColumnVec<Vec<QM31>>>,
        accumulator: &mut PointEvaluationAccumulator,
        _log_lifted: u32,
    ) {
        let tree = &samples[ORIGINAL_TRACE_IDX];
        let own = &tree[tree.len() - N_MASK_COLUMNS[ORIGINAL_TRACE_IDX]..];
        let composition_mask = QM31::from_partial_evals(std::array::from_fn(|i| own[i][0]));
        let half = CanonicCoset::new(self.log_size - 1).coset();
        accumulator.accumulate(composition_mask * coset_vanishing(half, point));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_strictly_above_the_rows_and_their_room() {
        assert_eq!([15, 16].map(|h| log_size(3, h)), [5, 6]);
        assert_eq!([1, 7, 8, 20].map(|log_rows| log_size(log_rows, 166)), [8, 9, 9, 21]);
    }
}
