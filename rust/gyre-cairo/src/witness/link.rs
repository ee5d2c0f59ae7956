//! Makes a table's program from its derived row function.

use std::collections::HashMap;

use gyre_cairo_writers::{Import, Kind, Writer};
use gyre_witness::{Builder, Callee, Instruction, Opcode, Word};

use super::{WRITERS, counts_of, inputs_of, memory_tables, xor_table};
use crate::preprocessed::{Column, constants, pedersen};
use crate::tables::LEAST_HEIGHT;

/// The one counted table that the recursion's circuit has, and Cairo does not.
pub const RANGE_CHECK_16: &str = "range_check_16";

// The parameters.
pub const N_ROWS: &str = "its number of rows before padding";
pub const HEIGHT: &str = "its height";
pub const SEGMENT_START: &str = "its segment's start";

/// The parameter that says where a table's inputs to a chained one begin.
pub fn first_input_of(table: &str) -> String {
    format!("its first input of {table}")
}

pub fn build(builder: &Builder, table: &str) {
    let writer = &WRITERS[table];
    let row = builder.apply(Opcode::Row, &[]);
    let enabler = builder.apply(Opcode::Less, &[row, builder.parameter(N_ROWS)]);
    // Padding repeats the first row, or in a chained table upstream's first vector of rows.
    let repeated = match writer.kind {
        Kind::Chained => builder.bits(&[row], 0, LEAST_HEIGHT.ilog2()),
        _ => builder.constant(0),
    };
    let record = builder.apply(Opcode::Select, &[enabler, row, repeated]);
    let (inputs, n_words) = (inputs_of(table), writer.n_input_words);

    let mut arguments = vec![row, enabler];
    arguments.extend((0..n_words).map(|word| match writer.kind {
        Kind::Counted { .. } => builder.constant(0),
        _ => builder.read(&inputs, record, word),
    }));
    match writer.kind {
        Kind::Opcode | Kind::Chained | Kind::Gate => {}
        Kind::Builtin => arguments.push(builder.parameter(SEGMENT_START)),
        Kind::Distinct => arguments.push(builder.read_if(enabler, &inputs, row, n_words)),
        Kind::Counted { .. } => arguments.extend(
            (0..n_relations(writer)).map(|word| builder.read(&counts_of(table), row, word)),
        ),
    }
    let function = Linker { builder, linked: HashMap::new() }.import(writer, |_| true);
    builder.call(function, &arguments);
}

/// For a gate of the recursion's circuit, whose tables have no padding of their own.
pub fn link_gate(builder: &Builder, table: &str, input: &[Word]) {
    let function = Linker { builder, linked: HashMap::new() }.import(&WRITERS[table], |_| true);
    builder
        .call(function, &[&[builder.apply(Opcode::Row, &[]), builder.constant(1)], input].concat());
}

/// The records of a table's array of counts, and their width, if it has one.
pub fn shape_of_counts(table: &str) -> Option<(usize, usize)> {
    match WRITERS.get(table) {
        Some(writer @ Writer { kind: Kind::Counted { key_columns }, .. }) => {
            let log_rows: u32 = key_columns.iter().map(|id| Column::of(id).n_index_bits()).sum();
            Some((1 << log_rows, n_relations(writer)))
        }
        None if table == xor_table::NAME => Some((xor_table::N_COUNTS, 1)),
        None if table == RANGE_CHECK_16 => Some((1 << 16, 1)),
        _ => None,
    }
}

/// Of a counted table.
fn n_relations(writer: &Writer) -> usize {
    writer.function.n_arguments as usize - 2 - writer.n_input_words
}

struct Linker<'a> {
    builder: &'a Builder,
    linked: HashMap<&'static Import, Callee>,
}

impl Linker<'_> {
    /// It may leave out only instructions that have no results.
    fn import(&mut self, writer: &'static Writer, keeps: impl Fn(&Instruction) -> bool) -> Callee {
        let mut function = writer.function.clone();
        function.instructions.retain(keeps);
        for call in function.instructions.iter_mut().filter(|i| i.opcode == Opcode::Call) {
            let import = &writer.imports[call.immediates[0] as usize];
            if !self.linked.contains_key(import) {
                let callee = match import {
                    Import::Deduce { table } => self.deduce(table),
                    Import::Feed { table, relation } => self.feed(table, *relation),
                };
                self.linked.insert(import, callee);
            }
            call.immediates[0] = self.linked[import].index;
        }
        self.builder.import(function)
    }

    fn deduce(&mut self, table: &str) -> Callee {
        let builder = self.builder;
        let Some(writer) = WRITERS.get(table).filter(|writer| writer.kind == Kind::Chained) else {
            return builder.function(1, |key| {
                memory_tables::read(builder, table, key[0])
                    .or_else(|| constants::read(builder, table, key[0]))
                    .unwrap_or_else(|| {
                        let points = pedersen::Table::find(table).expect("no other table answers");
                        points.point(builder, key[0])
                    })
            });
        };
        // The answer is that of the table's own row, without the row's effects.
        let row = self.import(writer, |instruction| match instruction.opcode {
            Opcode::Call => {
                matches!(writer.imports[instruction.immediates[0] as usize], Import::Deduce { .. })
            }
            opcode => !matches!(opcode, Opcode::Store | Opcode::Require),
        });
        builder.function(writer.n_input_words, |input| {
            builder.call(row, &[&[builder.constant(0), builder.constant(1)], input].concat())
        })
    }

    fn feed(&self, table: &str, relation: usize) -> Callee {
        let (builder, writer) = (self.builder, WRITERS.get(table));
        let by_hand = if table == xor_table::NAME { xor_table::N_INPUT_WORDS } else { 1 };
        builder.function(1 + writer.map_or(by_hand, |writer| writer.n_input_words), |arguments| {
            let (ordinal, input) = (arguments[0], &arguments[1..]);
            match writer.map(|writer| &writer.kind) {
                Some(Kind::Chained) => append(builder, table, ordinal, input),
                Some(Kind::Counted { key_columns }) => {
                    builder.count(
                        &counts_of(table),
                        row_with(builder, key_columns, input),
                        relation,
                    );
                }
                // The host has counted these, since their heights are needed first.
                Some(_) => {}
                None if table == xor_table::NAME => xor_table::count(builder, input),
                None if table == RANGE_CHECK_16 => builder.count(&counts_of(table), input[0], 0),
                None => memory_tables::count(builder, table, input[0]),
            }
            Vec::new()
        })
    }
}

/// Every row's first input to a chained table comes first, then every row's second, and so on.
fn append(builder: &Builder, table: &str, ordinal: Word, input: &[Word]) {
    let skipped = builder.apply(Opcode::Multiply, &[ordinal, builder.parameter(HEIGHT)]);
    let first = builder.apply(Opcode::Add, &[builder.parameter(&first_input_of(table)), skipped]);
    let record = builder.apply(Opcode::Add, &[first, builder.apply(Opcode::Row, &[])]);
    for (word, &value) in input.iter().enumerate() {
        builder.write(&inputs_of(table), record, word, value);
    }
}

/// The columns that are digits of a row's index find it. They come highest first.
fn row_with(builder: &Builder, key_columns: &[String], key: &[Word]) -> Word {
    let digits = key_columns.iter().zip(key).filter_map(|(id, &word)| match Column::of(id) {
        Column::Digit { n_bits, .. } => Some((word, n_bits)),
        _ => None,
    });
    let joined = digits.reduce(|(high, _), (low, n_bits)| (builder.join(high, low, n_bits), 0));
    joined.expect("a key has a digit of its row").0
}
