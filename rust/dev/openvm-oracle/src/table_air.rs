//! A table of an AIR file as an OpenVM AIR, node for node as `docs/reference/air.md` specifies it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use harness::Protocol;
use harness::air::{Leaf, Program, Read, Source, Table};
use harness::io::{Column, TableValues};
use openvm_stark_backend::PartitionedBaseAir;
use openvm_stark_backend::air_builders::PartitionedAirBuilder;
use openvm_stark_backend::interaction::{BusIndex, InteractionBuilder};
use openvm_stark_backend::p3_air::{
    Air, AirBuilderWithPublicValues, BaseAir, BaseAirWithPublicValues, PairBuilder,
};
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::p3_matrix::Matrix;
use openvm_stark_backend::p3_matrix::dense::RowMajorMatrix;

use crate::F;

/// How `last` reaches the key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LastRow {
    AsWritten,
    /// As 1 − IsTransition: the same values through a node that only Rust AIRs have.
    ThroughTransition,
}

/// Which of a table's columns each of its main traces holds.
pub struct Partition {
    pub cached: Vec<Vec<usize>>,
    pub common: Vec<usize>,
}

impl Partition {
    pub fn new(table: &Table) -> Result<Self> {
        let index_of = |name: &String| {
            let index = table.columns.iter().position(|column| column == name);
            index.with_context(|| format!("no column `{name}` to cache"))
        };
        let groups = table.cached.iter().map(|group| group.iter().map(index_of).collect());
        let cached: Vec<Vec<usize>> = groups.collect::<Result<_>>()?;
        let is_common = |index: &usize| !cached.iter().any(|group| group.contains(index));
        let common: Vec<usize> = (0..table.columns.len()).filter(is_common).collect();
        // OpenVM takes a trace's height from this matrix, and a matrix without columns has none.
        ensure!(!common.is_empty(), "`{}` has no common column", table.name);
        Ok(Self { cached, common })
    }

    /// The part that holds a column, with the common one last, and the column's place in it.
    fn locate(&self, column: usize) -> (usize, usize) {
        let mut parts = self.cached.iter().chain([&self.common]).enumerate();
        parts
            .find_map(|(part, held)| Some((part, held.iter().position(|&own| own == column)?)))
            .expect("the parts cover the columns")
    }
}

pub struct TableAir {
    program: Program,
    partition: Partition,
    fixed: Vec<Column>,
    n_public: usize,
    /// Each lookup's bus and weight.
    buses: Vec<(BusIndex, u32)>,
    last_row: LastRow,
}

impl TableAir {
    /// `folder` holds the AIR file.
    pub fn new(table: &Table, folder: &Path, last_row: LastRow) -> Result<Self> {
        let program = Program::compile(table)?;
        let is_near = |read: &Read| matches!(read.offset, 0 | 1);
        ensure!(program.reads.iter().all(is_near), "only this row and the next can be read");
        let buses =
            table.lookups.iter().map(|lookup| Ok((lookup.bus_number.try_into()?, lookup.weight)));
        Ok(Self {
            program,
            partition: Partition::new(table)?,
            fixed: TableValues::read_fixed(table, folder, Protocol::Swirl.field())?,
            n_public: table.public.len(),
            buses: buses.collect::<Result<_>>()?,
            last_row,
        })
    }
}

impl BaseAir<F> for TableAir {
    fn width(&self) -> usize {
        self.cached_main_widths().iter().sum::<usize>() + self.common_main_width()
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<F>> {
        let rows = 0..self.fixed.first()?.len();
        let values = rows.flat_map(|row| self.fixed.iter().map(move |column| column[row]));
        Some(RowMajorMatrix::new(values.map(F::from_u32).collect(), self.fixed.len()))
    }
}

impl BaseAirWithPublicValues<F> for TableAir {
    fn num_public_values(&self) -> usize {
        self.n_public
    }
}

impl PartitionedBaseAir<F> for TableAir {
    fn cached_main_widths(&self) -> Vec<usize> {
        self.partition.cached.iter().map(Vec::len).collect()
    }

    fn common_main_width(&self) -> usize {
        self.partition.common.len()
    }
}

impl<B> Air<B> for TableAir
where
    B: InteractionBuilder<F = F> + PartitionedAirBuilder + PairBuilder + AirBuilderWithPublicValues,
{
    fn eval(&self, builder: &mut B) {
        let fixed = builder.preprocessed();
        let mains: Vec<_> = builder.cached_mains().iter().chain([builder.common_main()]).collect();
        let read = |Read { source, offset }| {
            let cell = |matrix: &B::M, column| {
                matrix.get(offset as usize, column).expect("the cell is in the window").into()
            };
            match (source, self.last_row) {
                (Source::Column(column), _) => {
                    let (part, place) = self.partition.locate(column);
                    cell(mains[part], place)
                }
                (Source::Fixed(column), _) => cell(&fixed, column),
                (Source::First, _) => builder.is_first_row(),
                (Source::Last, LastRow::AsWritten) => builder.is_last_row(),
                (Source::Last, LastRow::ThroughTransition) => {
                    B::Expr::ONE - builder.is_transition()
                }
            }
        };
        let leaf = |leaf| match leaf {
            Leaf::Integer(value) => F::from_u64(value).into(),
            Leaf::Public(index) => builder.public_values()[index].into(),
            Leaf::Read(index) => read(self.program.reads[index]),
        };
        let power = |base: B::Expr, exponent| {
            let factors = (0..exponent).map(|_| base.clone());
            factors.reduce(|product, factor| product * factor).unwrap_or(B::Expr::ONE)
        };
        let nodes = self.program.evaluate(leaf, power);

        for &constraint in &self.program.constraints {
            builder.assert_zero(nodes[constraint].clone());
        }
        for (lookup, &(bus, weight)) in self.program.lookups.iter().zip(&self.buses) {
            let message = lookup.values.iter().map(|&value| nodes[value].clone());
            builder.push_interaction(bus, message, nodes[lookup.count].clone(), weight);
        }
    }
}
