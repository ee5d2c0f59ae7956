//! Random constraints that hold, each thanks to a new column.

use num_traits::Zero;
use rand::Rng as _;

use super::table::TableDraft;
use super::term::Term;
use super::{Rng, random_value};

pub fn add_constraint(rng: &mut Rng, table: &mut TableDraft) {
    let constraint = if !table.takes_columns {
        identity(rng, table)
    } else if let Some(selector) = table.selector(rng).filter(|_| rng.gen_bool(0.4)) {
        let gate =
            if rng.gen_bool(0.5) { selector } else { Term::integer(1, table.rows) - selector };
        gated_equation(rng, table, gate)
    } else {
        let degree = rng.gen_range(0..=5).min(3);
        let term = table.random_term(rng, degree);
        let column = table.column_equal_to(rng, &term.values);
        if rng.gen_bool(0.5) { column - term } else { term - column }
    };
    table.constraints.push(constraint);
}

/// An equation that is false wherever `gate` is zero.
fn gated_equation(rng: &mut Rng, table: &mut TableDraft, gate: Term) -> Term {
    let degree = rng.gen_range(0..=2);
    let term = table.random_term(rng, degree);
    let rows = gate.values.iter().zip(&term.values);
    let values = rows.map(|(gate, &value)| if gate.is_zero() { random_value(rng) } else { value });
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
