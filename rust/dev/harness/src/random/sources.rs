//! Random inputs, and what formulas read of them and of other tables.

use rand::Rng as _;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::arrays::declarations;
use super::formula::Text;
use super::table::TableDraft;
use super::table_file::{random_columns, write_columns};
use super::{Dialect, Rng, pick};
use crate::Field;
use crate::io::Folder;

/// Columns of one length that `at` and `row_of` can name.
pub struct Source {
    owner: String,
    columns: Vec<String>,
    pub rows: usize,
    /// Whether `rows(owner)` is their length.
    is_in_traces: bool,
}

impl Source {
    pub fn all_of(table: &TableDraft, is_present: bool) -> Vec<Self> {
        let supplied = table.columns.iter().map(|(name, _)| name.clone()).collect();
        let given = table.columns.first().filter(|_| is_present).map_or(0, |own| own.1.len());
        let groups = [(supplied, given, true), (table.fixed_names.clone(), table.rows, false)];
        let sources = groups.map(|(columns, rows, is_in_traces)| Self {
            owner: table.name.clone(),
            columns,
            rows,
            is_in_traces,
        });
        sources
            .into_iter()
            .filter(|own| !own.columns.is_empty() && !own.owner.contains('-'))
            .collect()
    }

    pub fn length(&self) -> Text {
        if self.is_in_traces {
            Text::call("rows", [Text::atom(&self.owner)])
        } else {
            Text::integer(self.rows as u64)
        }
    }

    /// A use of `at`, `row_of` or `rows`, whose row or key comes from `operand`.
    pub fn read(&self, rng: &mut Rng, operand: Text, field: Field) -> Text {
        let column = |name: &String| Text::atom(format!("{}.{name}", self.owner));
        let near_row = operand.clone().infix("%", Text::integer(self.rows as u64 + 2));
        let any_column = column(pick(rng, &self.columns));
        match rng.gen_range(0..12) {
            0 => self.length(),
            1..3 => Text::call("at", [any_column, operand]),
            3..6 => Text::call("at", [any_column, near_row]),
            6..8 => Text::call("row_of", [any_column, operand]),
            _ => {
                let width = rng.gen_range(1..=3u32) as usize;
                let mut operands = Vec::new();
                for name in self.columns.choose_multiple(rng, width) {
                    let mut key = Text::call("at", [column(name), near_row.clone()]);
                    if rng.gen_bool(0.15) {
                        // A key that is cut to 32 bits or reduced would be found.
                        let excess = Text::integer(*pick(rng, &[1 << 32, field.modulus.into()]));
                        key = Text::call("add64", [key, excess]);
                    }
                    operands.extend([column(name), key]);
                }
                let row = Text::call("row_of", operands);
                if rng.gen_bool(0.3) { Text::call("at", [any_column, row]) } else { row }
            }
        }
    }
}

/// The entries of `inputs`, and their columns.
pub fn write_inputs(
    rng: &mut Rng,
    dialect: Dialect,
    folder: &mut Folder,
) -> (Vec<Value>, Vec<Source>) {
    let n_inputs = rng.gen_range(0..=3);
    let write = |number| {
        let (owner, rows) = (format!("in{number}"), *pick(rng, &[0, 1, 3, 16, 37, 257, 700]));
        let (entry, columns) = if rng.gen_bool(0.4) {
            folder.add(format!("traces/{owner}.bytes"), (0..rows).map(|_| rng.r#gen()).collect());
            (json!({"name": owner, "bytes": true}), vec!["byte".to_owned()])
        } else {
            let columns = random_columns(rng, dialect, "v", rows);
            write_columns(rng, &format!("traces/{owner}"), &columns, None, folder);
            let names: Vec<_> = columns.into_iter().map(|(name, _)| name).collect();
            (json!({"name": owner, "columns": declarations(&names)}), names)
        };
        (entry, Source { owner, columns, rows, is_in_traces: true })
    };
    (0..n_inputs).map(write).unzip()
}
