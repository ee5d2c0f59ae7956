//! Which columns a present table puts in each tree, and where its constraints find them.

use std::collections::BTreeMap;
use std::iter;
use std::ops::{Add, Neg, Sub};

use anyhow::{Context, Result, ensure};
use gyre_files::Protocol;
use gyre_files::air::{Air, CompiledLookup, Leaf, Program, Read, Source, Table};
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::M31;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::component::MAX_MASK_LENGTH;
use crate::hiding;
use crate::settings::Settings;

pub struct FixedColumn {
    /// Equal for columns that tables share.
    pub id: PreProcessedColumnId,
    pub content: Read,
}

pub struct MainColumn {
    /// `None` for the zeros of a table without columns. A helper has a non-zero offset.
    pub content: Option<Read>,
    pub mask: Vec<i32>,
}

/// What the rest of the statement decides for a table.
struct TableShape {
    log_rows: u32,
    log_size: u32,
    /// Whether its extension is smaller than the lifting size.
    is_short: bool,
    has_sum_mask: bool,
}

/// A row's *samples* are its fixed columns' values, then its main columns' at each mask offset.
pub struct TableLayout<'a> {
    pub table: &'a Table,
    pub log_rows: u32,
    /// Of its columns as polynomials. Only in a hidden proof is it more than `log_rows`.
    pub log_size: u32,
    pub program: Program,
    public: Vec<u32>,
    pub fixed: Vec<FixedColumn>,
    pub main: Vec<MainColumn>,
    /// If so, four columns of tree 1 follow `main`.
    pub has_sum_mask: bool,
    /// The sample that serves each of the program's reads.
    pub sample_of_read: Vec<usize>,
    /// For each helper h of a column c, the samples of `shift(h, -k)` and of c.
    pub helper_samples: Vec<(usize, usize)>,
    pub batch_of_lookup: Vec<usize>,
}

fn in_table(table: &Table) -> String {
    format!("table `{}`", table.name)
}

/// Each present table's layout, and the log of the lifting size, whether or not that is set.
pub(crate) fn lay_out<'a>(
    air: &'a Air,
    log_rows: &[Option<u32>],
    public: &BTreeMap<String, u32>,
    settings: &Settings,
) -> Result<(Vec<TableLayout<'a>>, u32)> {
    let mut present = Vec::new();
    for (table, &log_rows) in air.tables.iter().zip(log_rows) {
        let Some(log_rows) = log_rows else { continue };
        present.push((table, Program::compile(table).with_context(|| in_table(table))?, log_rows));
    }
    let programs = present.iter().map(|(_, program, _)| program);
    let has_sum_masks = settings.is_hiding
        && programs.clone().filter(|program| !program.lookups.is_empty()).count() > 1;
    let n_random =
        settings.is_hiding.then(|| hiding::n_random_coefficients(programs, settings.queries));
    let log_size_of = |log_rows| n_random.map_or(log_rows, |h| hiding::log_size(log_rows, h));

    let log_largest = present.iter().map(|&(.., log_rows)| log_size_of(log_rows)).max();
    let least_lifting = log_largest.context("no table is present")? + settings.log_blowup;
    let log_lifted = settings.log_lifting.unwrap_or(least_lifting);
    ensure!(log_lifted >= least_lifting, "the lifting size is too small");

    let layout_of = |(table, program, log_rows): (&'a Table, Program, u32)| {
        let log_size = log_size_of(log_rows);
        let shape = TableShape {
            log_rows,
            log_size,
            is_short: log_size + settings.log_blowup < log_lifted,
            has_sum_mask: has_sum_masks && !program.lookups.is_empty(),
        };
        let own_public = table.public.iter().map(|name| public[name]).collect();
        TableLayout::new(table, program, own_public, shape).with_context(|| in_table(table))
    };
    Ok((present.into_iter().map(layout_of).collect::<Result<_>>()?, log_lifted))
}

impl<'a> TableLayout<'a> {
    fn new(
        table: &'a Table,
        program: Program,
        public: Vec<u32>,
        shape: TableShape,
    ) -> Result<Self> {
        let TableShape { log_rows, log_size, is_short, has_sum_mask } = shape;
        ensure!(program.constraint_degree <= 3, "a constraint's degree is above 3");
        let fixed = fixed_columns(table, log_rows, &program);
        let main = main_columns(table, &program, is_short);
        ensure!(
            main.iter().all(|column| column.mask.len() <= MAX_MASK_LENGTH),
            "this verifier samples a column at {MAX_MASK_LENGTH} offsets at most"
        );

        let mut samples: Vec<Read> = fixed.iter().map(|column| column.content).collect();
        for column in &main {
            if let Some(Read { source, offset }) = column.content {
                samples
                    .extend(column.mask.iter().map(|step| Read { source, offset: offset + step }));
            }
        }
        let first_sample = |read: &Read| {
            samples.iter().position(|sample| sample == read).expect("every read is sampled")
        };
        // Only a helper's shifted sample repeats what an earlier sample holds.
        let pairs = samples.iter().map(first_sample).enumerate();
        Ok(Self {
            helper_samples: pairs.filter(|(sample, first)| sample != first).collect(),
            sample_of_read: program.reads.iter().map(first_sample).collect(),
            batch_of_lookup: batches(table, &program.lookups),
            table,
            log_rows,
            log_size,
            program,
            public,
            fixed,
            main,
            has_sum_mask,
        })
    }

    /// The value of every node of the program, where `read(i)` is the value of its read i.
    pub fn evaluate<F>(&self, read: impl Fn(usize) -> F) -> Vec<F>
    where
        F: FieldExpOps + From<M31> + Add<Output = F> + Sub<Output = F> + Neg<Output = F>,
    {
        let leaf = |leaf| match leaf {
            Leaf::Integer(value) => M31(Protocol::Circle.field().reduce(value)).into(),
            Leaf::Public(index) => M31(self.public[index]).into(),
            Leaf::Read(index) => read(index),
        };
        self.program.evaluate(leaf, |base, exponent| base.pow(exponent.into()))
    }

    pub fn n_batches(&self) -> usize {
        self.batch_of_lookup.iter().max().map_or(0, |last| last + 1)
    }

    /// For each of its columns in tree 1, and in tree 2.
    pub fn sample_counts(&self) -> [Vec<usize>; 2] {
        let main = self.main.iter().map(|column| column.mask.len());
        let sum_mask = iter::repeat_n(1, 4 * usize::from(self.has_sum_mask));
        let of_batch = |batch| [if batch + 1 == self.n_batches() { 2 } else { 1 }; 4];
        [main.chain(sum_mask).collect(), (0..self.n_batches()).flat_map(of_batch).collect()]
    }
}

fn fixed_columns(table: &Table, log_rows: u32, program: &Program) -> Vec<FixedColumn> {
    let mut columns = Vec::new();
    let mut add = |id, source, offset| {
        columns.push(FixedColumn {
            id: PreProcessedColumnId { id },
            content: Read { source, offset },
        });
    };
    for (index, (group, name)) in table.fixed_columns().enumerate() {
        let owner = match &group.id {
            Some(id) => format!("group {id}"),
            None => format!("table {}", table.name),
        };
        let source = Source::Fixed(index);
        for offset in iter::once(0).chain(program.shifts_of(source)) {
            add(format!("{owner} {name} {offset}"), source, offset);
        }
    }
    for source in [Source::First, Source::Last] {
        if program.reads_unshifted(source) {
            add(format!("{source:?} {log_rows}"), source, 0);
        }
    }
    columns
}

fn main_columns(table: &Table, program: &Program, is_short: bool) -> Vec<MainColumn> {
    let column = |content, mut mask: Vec<i32>| {
        mask.push(0);
        mask.sort_unstable();
        MainColumn { content, mask }
    };
    if table.columns.is_empty() {
        return vec![column(None, Vec::new())];
    }
    let (mut own, mut helpers) = (Vec::new(), Vec::new());
    for source in (0..table.columns.len()).map(Source::Column) {
        let mut shifts = program.shifts_of(source);
        if is_short && shifts.len() > 1 {
            for offset in shifts.split_off(1) {
                helpers.push(column(Some(Read { source, offset }), vec![-offset]));
            }
        }
        own.push(column(Some(Read { source, offset: 0 }), shifts));
    }
    own.extend(helpers);
    own
}

fn batches(table: &Table, lookups: &[CompiledLookup]) -> Vec<usize> {
    let given = table.lookups.iter().map(|lookup| Some(lookup.batch? as usize));
    if let Some(given) = given.collect() {
        return given;
    }
    let can_pair = |lookup: &CompiledLookup| lookup.value_degree <= 1 && lookup.count_degree <= 2;
    let mut batches = Vec::new();
    let mut batch = 0;
    while batches.len() < lookups.len() {
        let size = match &lookups[batches.len()..] {
            [this, next, ..] if can_pair(this) && can_pair(next) => 2,
            _ => 1,
        };
        batches.extend(iter::repeat_n(batch, size));
        batch += 1;
    }
    batches
}
