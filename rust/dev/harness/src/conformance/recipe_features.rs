//! What an AIR leaves to Gyre to compute, expand or lower, judged from the files as read and not
//! from the generator's intent.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Features;
use super::formula_features::OperationLog;
use crate::air::{Air, Computed, Named, Program, Table, Token};
use crate::io::{Instance, TableValues};
use crate::random::Dialect;

/// A table that is present, before lowering.
struct Written<'a> {
    entry: &'a Value,
    table: &'a Table,
    program: Program,
    values: &'a TableValues,
    n_padded: usize,
    dialect: Dialect,
}

pub fn load_with_features(folder: &Path, dialect: Dialect) -> Result<(Instance, Features)> {
    let log = OperationLog::new(dialect.protocol.field());
    let instance =
        Instance::load_watched(folder, dialect.protocol, &|row, own| log.watch(row, own))?;
    let path = folder.join("air.json");
    let (air, file): (_, Value) = (Air::load(&path)?, serde_json::from_slice(&fs::read(&path)?)?);

    let mut tables = Vec::new();
    for (index, table) in air.tables.iter().enumerate() {
        let Some(values) = &instance.tables[index] else { continue };
        let (entry, program) = (&file["tables"][index], Program::compile(table)?);
        let n_padded = instance.air.tables[index].n_padded;
        tables.push(Written { entry, table, program, values, n_padded, dialect });
    }
    let mut features = log.features();
    features.add("input of columns", air.inputs.iter().any(|input| !input.bytes));
    features.add("input of bytes", air.inputs.iter().any(|input| input.bytes));
    for (name, test) in TABLE_FEATURES {
        features.add(*name, tables.iter().any(test));
    }
    Ok((instance, features))
}

type TableTest = fn(&Written) -> bool;

#[rustfmt::skip]
const TABLE_FEATURES: &[(&str, TableTest)] = &[
    ("computed column", |t| !t.table.computed.is_empty()),
    ("only computed columns", |t| !t.table.computed.is_empty() && t.table.n_supplied == 0),
    ("2^12 computed rows or more", |t| !t.table.computed.is_empty() && t.values.log_rows >= 12),
    ("word", |t| !t.table.words.is_empty()),
    ("word named row or rows", |t| t.table.words.iter().any(|(name, _)| name == "row" || name == "rows")),
    ("recurrence of a column", |t| has_recurrence(&t.table.computed)),
    ("recurrence of a word", |t| has_recurrence(&t.table.words)),
    ("over 256 rows without run", |t| t.has_recurrence() && t.table.run.is_none() && t.values.rows() > 256),
    ("runs of one row", |t| t.has_runs(|run, _| run == 1)),
    ("runs that divide the height", |t| t.has_runs(|run, rows| run > 1 && rows % run == 0)),
    ("short last run", |t| t.has_runs(|run, rows| rows % run != 0)),
    ("runs of over 256 rows", |t| t.has_runs(|run, _| run > 256)),
    ("computed public value", |t| !t.table.computed_public.is_empty()),
    ("auto count", |t| t.table.lookups.iter().any(|lookup| lookup.uses.is_some())),
    ("auto count above 1", |t| t.table.lookups.iter().filter_map(|lookup| lookup.uses).any(|uses| t.values.columns[uses].iter().any(|&count| count > 1))),
    ("fixed.computed", |t| items(&t.entry["fixed"]).any(|group| group.get("computed").is_some())),
    ("period dividing the height", |t| t.periods().any(|period| period > 1 && t.values.rows().is_multiple_of(period))),
    ("period that is cut short", |t| t.periods().any(|period| !t.values.rows().is_multiple_of(period))),
    ("padding to a stated height", |t| t.n_padded > 0 && t.table.rows.is_some()),
    ("padding to a power of two", |t| t.n_padded > 0 && t.has_open_height() && t.table.least_rows.is_none()),
    ("padding alone", |t| t.n_padded == t.values.rows()),
    ("padding to least_rows", |t| t.has_open_height() && t.values.rows() > 2 && 2 * t.n_padded >= t.values.rows()),
    ("least_rows without columns", |t| t.has_open_height() && t.values.rows() > 2 && t.table.n_supplied == 0),
    ("array of columns", |t| t.declares_array("columns")),
    ("array of public values", |t| t.declares_array("public")),
    ("array of lets", |t| t.defines_array("let")),
    ("array of computed columns", |t| t.defines_array("computed")),
    ("array of words", |t| t.defines_array("words")),
    ("array in padding", |t| t.defines_array("padding")),
    ("let on another row", reads_shifted_let),
    ("named constraint", |t| t.names_some("constraints")),
    ("named lookup", |t| t.names_some("lookups")),
    ("lowered constraint", |t| t.program.constraint_degree > t.dialect.max_degree),
    ("lowered from degree 100", |t| t.program.constraint_degree >= 100),
    ("lowered tuple", |t| t.program.lookups.iter().any(|lookup| lookup.value_degree > t.dialect.max_tuple_degree())),
    ("lowered count", |t| t.program.lookups.iter().any(|lookup| lookup.count_degree > t.dialect.max_degree)),
];

impl Written<'_> {
    fn has_recurrence(&self) -> bool {
        has_recurrence(&self.table.computed) || has_recurrence(&self.table.words)
    }

    /// Whether there are several runs, whose length and the height pass `test`.
    fn has_runs(&self, test: fn(usize, usize) -> bool) -> bool {
        let rows = self.values.rows();
        self.has_recurrence() && self.table.run.is_some_and(|run| run < rows && test(run, rows))
    }

    fn has_open_height(&self) -> bool {
        self.table.rows.is_none() && self.table.fixed.iter().all(|group| !group.cycles.is_empty())
    }

    fn periods(&self) -> impl Iterator<Item = usize> {
        self.members("periodic").map(|cycle| items(cycle).count())
    }

    fn declares_array(&self, key: &str) -> bool {
        items(&self.entry[key]).filter_map(Value::as_str).any(|name| name.ends_with(']'))
    }

    fn defines_array(&self, key: &str) -> bool {
        self.members(key).any(Value::is_array)
    }

    fn names_some(&self, key: &str) -> bool {
        items(&self.entry[key]).any(|item| item.get("name").is_some())
    }

    fn members(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.entry[key].as_object().into_iter().flat_map(|object| object.values())
    }
}

/// Those of a list, or else the value itself.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}

fn has_recurrence(named: &Named<Computed>) -> bool {
    named.iter().any(|(_, own)| matches!(own, Computed::Recurrence { .. }))
}

fn reads_shifted_let(written: &Written) -> bool {
    let Table { constraints, lets, .. } = written.table;
    constraints.iter().flat_map(|constraint| &constraint.0).any(
        |token| matches!(token, Token::Name { name, offset } if *offset != 0 && lets.contains_key(name)),
    )
}
