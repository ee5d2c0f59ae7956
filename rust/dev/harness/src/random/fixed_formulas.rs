//! Random fixed columns that need no file.

use rand::Rng as _;
use serde_json::{Value, json};

use super::arrays::members;
use super::formula::{Text, Vocabulary};
use super::table::TableDraft;
use super::{Rng, pick};
use crate::air::{BareRow, Formula};
use crate::io::Column;

pub fn add_computed_group(rng: &mut Rng, table: &mut TableDraft) {
    let vocabulary = Vocabulary::bare(table.dialect.field());
    // The names are not in the order in which the group holds them.
    let names = *pick(rng, &[&["g"][..], &["h", "G", "g"], &["h[0]", "h[1]", "g"]]);
    let formula = |&name: &&str| (name.to_owned(), vocabulary.formula(rng).to_json());
    let formulas: Vec<_> = names.iter().map(formula).collect();
    let column = |(name, own): &(String, Value)| (name.clone(), repeated(table, [own.clone()]));
    let columns: Vec<_> = formulas.iter().map(column).collect();
    table.add_fixed(json!({"computed": members(formulas)}), &columns);
}

pub fn add_periodic_columns(rng: &mut Rng, table: &mut TableDraft) {
    for name in *pick(rng, &[&["k"][..], &["k", "K", "j"]]) {
        let entry = |rng: &mut Rng| match rng.gen_range(0..10) {
            0 => Vocabulary::bare(table.dialect.field()).formula(rng),
            _ => Text::integer(table.dialect.value(rng).into()),
        };
        let period = *pick(rng, &[1, 2, 3, 4, 7, 16, 65]);
        let cycle: Vec<_> = (0..period).map(|_| entry(rng).to_json()).collect();
        let values = repeated(table, cycle.clone());
        table.add_periodic((*name).to_owned(), cycle.into(), values);
    }
}

/// The column whose rows take the formulas in turn.
fn repeated(table: &TableDraft, cycle: impl IntoIterator<Item = Value>) -> Column {
    const WELL_FORMED: &str = "a random formula is well formed";
    let parse = |text| Formula::try_from(text).expect(WELL_FORMED);
    let (field, cycle) = (table.dialect.field(), Vec::from_iter(cycle.into_iter().map(parse)));
    let value = |row: usize| cycle[row % cycle.len()].evaluate(field, &BareRow(row, table.rows));
    (0..table.rows).map(|row| field.reduce(value(row).expect(WELL_FORMED))).collect()
}
