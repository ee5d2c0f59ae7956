//! A table as a component of Stwo's constraint framework.

use num_traits::{One, Zero};
use stwo::core::Fraction;
use stwo::core::fields::qm31::QM31;
use stwo_constraint_framework::{
    EvalAtRow, FrameworkComponent, FrameworkEval, ORIGINAL_TRACE_IDX, TraceLocationAllocator,
};

use crate::layout::TableLayout;
use crate::statement::Statement;
use crate::transcript::LookupChallenges;

/// Stwo takes a mask's length as a constant, so `sample_column` has a branch for each length.
pub const MAX_MASK_LENGTH: usize = 12;

pub type TableComponent<'a> = FrameworkComponent<TableEval<'a>>;

pub struct TableEval<'a> {
    layout: &'a TableLayout<'a>,
    challenges: &'a LookupChallenges,
}

/// `lookup_sums` has one sum for each table with lookups.
pub fn components<'a>(
    statement: &'a Statement<'a>,
    challenges: &'a LookupChallenges,
    lookup_sums: &[QM31],
) -> Vec<TableComponent<'a>> {
    let ids: Vec<_> = statement.fixed_tree.iter().map(|entry| entry.id.clone()).collect();
    let mut allocator = TraceLocationAllocator::new_with_preprocessed_columns(&ids);
    let mut sums = lookup_sums.iter();
    let component = |layout: &'a TableLayout<'a>| {
        let sum = match layout.n_batches() {
            0 => QM31::zero(),
            _ => *sums.next().expect("a sum for each table with lookups"),
        };
        FrameworkComponent::new(&mut allocator, TableEval { layout, challenges }, sum)
    };
    statement.tables.iter().map(component).collect()
}

impl FrameworkEval for TableEval<'_> {
    #[expect(clippy::misnamed_getters, reason = "Stwo means the rows")]
    fn log_size(&self) -> u32 {
        self.layout.log_rows
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_size() + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let (layout, program) = (self.layout, &self.layout.program);
        let mut samples = Vec::new();
        for column in &layout.fixed {
            samples.push(eval.get_preprocessed_column(column.id.clone()));
        }
        for column in &layout.main {
            sample_column(&mut eval, &column.mask, &mut samples);
        }
        let nodes = layout.evaluate(|read| samples[layout.sample_of_read[read]].clone());

        for &constraint in &program.constraints {
            eval.add_constraint(nodes[constraint].clone());
        }
        if program.constraints.is_empty() && program.lookups.is_empty() {
            eval.add_constraint(E::F::zero());
        }
        for &(helper, column) in &layout.helper_samples {
            eval.add_constraint(samples[helper].clone() - samples[column].clone());
        }
        for lookup in &program.lookups {
            let tuple = lookup.values.iter().map(|&value| nodes[value].clone());
            let denominator = self.challenges.denominator::<E::F, E::EF>(lookup.bus_number, tuple);
            eval.write_logup_frac(Fraction::new(nodes[lookup.count].clone().into(), denominator));
        }
        let mut batches = layout.batch_of_lookup.clone();
        if layout.has_sum_mask {
            let [sum_mask] = eval.next_extension_interaction_mask(ORIGINAL_TRACE_IDX, [0]);
            eval.write_logup_frac(Fraction::new(sum_mask, E::EF::one()));
            batches.push(layout.n_batches() - 1);
        }
        if !batches.is_empty() {
            eval.finalize_logup_batched(&batches);
        }
        eval
    }
}

fn sample_column<E: EvalAtRow>(eval: &mut E, mask: &[i32], samples: &mut Vec<E::F>) {
    macro_rules! by_length {
        ($($length:literal)*) => {
            match mask.len() {
                $($length => samples.extend(eval.next_interaction_mask::<$length>(
                    ORIGINAL_TRACE_IDX,
                    std::array::from_fn(|index| mask[index] as isize),
                )),)*
                _ => unreachable!("the layout refuses masks longer than {MAX_MASK_LENGTH}"),
            }
        };
    }
    by_length!(1 2 3 4 5 6 7 8 9 10 11 12);
}
