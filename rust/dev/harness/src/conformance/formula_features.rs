//! What a case's formulas exercise, judged from the operands that the oracle meets in them.

use std::cell::RefCell;
use std::collections::HashMap;

use super::Features;
use crate::Field;
use crate::air::Operation;
use crate::random::main_edges;

/// Later rows would cost much time and add little.
const WATCHED_ROWS: usize = 32;

/// All of `docs/reference/computed.md` that take an operand. The list is not the generator's, so
/// that it shows a gap there.
#[rustfmt::skip]
const OPERATIONS: [&str; 31] = [
    "+", "-", "*", "^", "//", "%", "<<", ">>", "&", "|", "xor", "==", "!=", "<", "<=", ">", ">=",
    "select", "inverse", "add32", "sub32", "mul32", "rotr32", "rotl32", "add64", "sub64", "mul64",
    "rotr64", "rotl64", "at", "row_of",
];

type OperationTest = fn(&Operation) -> bool;

#[rustfmt::skip]
const EVENTS: [(&str, &str, OperationTest); 18] = [
    ("// by 0", "//", |o| o.operands[0] != 0 && o.operands[1] == 0),
    ("% by 0", "%", |o| o.operands[0] != 0 && o.operands[1] == 0),
    ("<< by 64 or more", "<<", |o| o.operands[0] != 0 && o.operands[1] >= 64),
    (">> by 64 or more", ">>", |o| o.operands[0] != 0 && o.operands[1] >= 64),
    ("<< by 32 to 63", "<<", |o| o.result != 0 && o.operands[1] >= 32),
    (">> by 32 to 63", ">>", |o| o.result != 0 && o.operands[1] >= 32),
    ("rotr32 by over 32", "rotr32", |o| o.result != 0 && o.operands[1] > 32),
    ("rotl64 by over 64", "rotl64", |o| o.result != 0 && o.operands[1] > 64),
    ("xor of 3 or more", "xor", |o| o.operands.len() >= 3),
    ("add32 of 3 or more", "add32", |o| o.operands.len() >= 3),
    ("rows(t)", "rows", |o| o.result != 0),
    ("at the last row", "at", |o| o.result != 0 && o.operands[0] + 1 == o.columns[0].len() as u64),
    ("at just past the end", "at", |o| o.operands[0] != 0 && o.operands[0] == o.columns[0].len() as u64),
    ("at of no rows", "at", |o| o.columns[0].is_empty()),
    ("absent key", "row_of", |o| !is_found(o) && !o.columns[0].is_empty()),
    ("key of several columns", "row_of", |o| is_found(o) && o.columns.len() > 1),
    ("key in several rows", "row_of", |o| is_found(o) && o.columns.len() == 1 && o.columns[0][o.result as usize + 1..].contains(&(o.operands[0] as u32))),
    ("key past row 255", "row_of", |o| is_found(o) && o.result > 255),
];

fn is_found(operation: &Operation) -> bool {
    operation.result != u64::MAX
}

pub struct OperationLog {
    edges: [u64; 4],
    /// For each operation, which of the edges have been among its operands.
    met_edges: RefCell<HashMap<String, [bool; 4]>>,
    met_events: RefCell<[bool; EVENTS.len()]>,
}

impl OperationLog {
    pub fn new(field: Field) -> Self {
        Self {
            edges: main_edges(field),
            met_edges: RefCell::default(),
            met_events: RefCell::default(),
        }
    }

    pub fn watch(&self, row: usize, operation: &Operation) {
        if row >= WATCHED_ROWS {
            return;
        }
        let mut met_edges = self.met_edges.borrow_mut();
        let met = met_edges.entry(operation.name.to_owned()).or_default();
        for (is_met, edge) in met.iter_mut().zip(&self.edges) {
            *is_met |= operation.operands.contains(edge);
        }
        for (is_met, (_, name, test)) in self.met_events.borrow_mut().iter_mut().zip(EVENTS) {
            *is_met = *is_met || (name == operation.name && test(operation));
        }
    }

    pub fn features(self) -> Features {
        let (mut features, met_edges) = (Features::default(), self.met_edges.into_inner());
        for name in OPERATIONS {
            features.add(format!("{name} on every edge"), met_edges.get(name) == Some(&[true; 4]));
        }
        for (is_met, (name, ..)) in self.met_events.into_inner().into_iter().zip(EVENTS) {
            features.add(name, is_met);
        }
        features
    }
}
