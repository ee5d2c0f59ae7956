//! Random ways in which a table comes to its height without a trace of that height.

use rand::Rng as _;
use serde_json::Value;

use super::arrays::members;
use super::formula::{Text, Vocabulary};
use super::sources::Source;
use super::table::TableDraft;
use super::{Rng, pick};

#[derive(Default)]
pub struct Height {
    padding: Vec<(String, Value)>,
    least_rows: Option<Text>,
}

impl Height {
    /// Whether nothing but `rows` would give the table its height.
    pub fn must_be_stated(&self, table: &TableDraft) -> bool {
        let given = table.columns.first().map(|(_, values)| values.len());
        let implied = match given {
            Some(rows) if self.padding.is_empty() => Some(rows),
            _ if self.least_rows.is_some() || table.has_fixed_file() => Some(table.rows),
            _ => given.map(|rows| rows.max(2).next_power_of_two()),
        };
        implied != Some(table.rows)
    }

    pub fn write(&self, entry: &mut Value) {
        if !self.padding.is_empty() {
            entry["padding"] = members(self.padding.clone());
        }
        if let Some(formula) = &self.least_rows {
            entry["least_rows"] = formula.to_json();
        }
    }
}

/// May give a table that has no columns some short ones with padding, and `least_rows`.
pub fn choose_height(rng: &mut Rng, table: &mut TableDraft, inputs: &[Source]) {
    let rows = table.rows as u32;
    let over_half = |rng: &mut Rng| {
        let any = rng.gen_range(rows / 2 + 1..=rows);
        *pick(rng, &[rows / 2 + 1, any, any, rows])
    };
    if rng.gen_bool(0.7) {
        let choices = [0, rng.gen_range(0..=rows), over_half(rng), over_half(rng)];
        let given = *pick(rng, &choices) as usize;
        for _ in 0..rng.gen_range(1..=3) {
            let (name, _) = table.add_unread_column(table.dialect.column(rng, given));
            let formula = Vocabulary::bare(table.dialect.field()).formula(rng);
            table.add_unknown_column(&name);
            table.height.padding.push((name, formula.to_json()));
        }
    }
    if rows >= 2 && rng.gen_bool(0.5) {
        let least = u64::from(over_half(rng));
        table.height.least_rows = Some(if inputs.is_empty() {
            Text::integer(least)
        } else {
            let input = pick(rng, inputs);
            let excess = input.length().infix("-", Text::integer(input.rows as u64));
            excess.infix("+", Text::integer(least))
        });
    }
}
