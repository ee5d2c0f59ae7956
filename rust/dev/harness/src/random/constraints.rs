//! Random constraints that hold, each thanks to a new column.

use rand::Rng as _;

use super::table::TableDraft;
use super::term::Term;
use super::{Rng, pick};

pub fn add_constraint(rng: &mut Rng, table: &mut TableDraft) {
    let max_degree = table.dialect.max_written_degree();
    let constraint = if !table.takes_columns {
        identity(rng, table)
    } else if let Some(selector) =
        table.selector(rng).filter(|_| max_degree > 1 && rng.gen_bool(0.4))
    {
        let gate = if rng.gen_bool(0.5) { selector } else { table.integer(1) - selector };
        gated_equation(rng, table, gate)
    } else {
        let degree = rng.gen_range(0..=max_degree + 2).min(max_degree);
        let term = table.random_term(rng, degree);
        let column = table.column_equal_to(rng, &term.values);
        if rng.gen_bool(0.5) { column - term } else { term - column }
    };
    table.constraints.push(constraint);
}

/// Constrains a new column to a power that lowering must take apart bit by bit.
pub fn add_high_power(rng: &mut Rng, table: &mut TableDraft) {
    let modulus = table.dialect.field().modulus;
    let exponent = *pick(rng, &[4, 5, 6, 7, 11, 16, 31, 100, 257, 1000, modulus - 2]);
    let degree = rng.gen_range(1..=2);
    add_equation(rng, table, |rng, table| table.random_term(rng, degree).pow(exponent));
}

pub fn add_shifted_let_constraint(rng: &mut Rng, table: &mut TableDraft) {
    add_equation(rng, table, |rng, table| table.add_shifted_let(rng) * table.random_term(rng, 1));
}

fn add_equation(
    rng: &mut Rng,
    table: &mut TableDraft,
    side: impl FnOnce(&mut Rng, &mut TableDraft) -> Term,
) {
    let term = side(rng, table);
    let column = table.column_equal_to(rng, &term.values);
    table.constraints.push(column - term);
}

/// An equation that is false wherever `gate` is zero.
fn gated_equation(rng: &mut Rng, table: &mut TableDraft, gate: Term) -> Term {
    let dialect = table.dialect;
    let degree = rng.gen_range(0..=dialect.max_written_degree() - 1);
    let term = table.random_term(rng, degree);
    let rows = gate.values.iter().zip(&term.values);
    let values = rows.map(|(&gate, &value)| if gate == 0 { dialect.value(rng) } else { value });
    let values = values.collect();
    gate * (table.column_equal_to(rng, &values) - term)
}

/// A constraint that needs no column.
fn identity(rng: &mut Rng, table: &TableDraft) -> Term {
    let term = table.random_term(rng, 1);
    match table.selector(rng) {
        Some(selector) => term * (selector.clone().pow(2) - selector),
        None => term.clone() - term,
    }
}
