//! The text of random formulas, with no more brackets than their operators' binding needs.

use rand::Rng as _;
use rand::seq::SliceRandom;
use serde_json::Value;

use super::sources::Source;
use super::term::{literal, shifted, text_to_json};
use super::{Rng, pick};
use crate::Field;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Comparison,
    Or,
    And,
    Shift,
    Sum,
    Product,
    Negation,
    Power,
    Atom,
}

#[rustfmt::skip]
const OPERATORS: [(&str, Binding); 15] = [
    ("==", Binding::Comparison), ("!=", Binding::Comparison), ("<", Binding::Comparison),
    ("<=", Binding::Comparison), (">", Binding::Comparison), (">=", Binding::Comparison),
    ("|", Binding::Or), ("&", Binding::And), ("<<", Binding::Shift), (">>", Binding::Shift),
    ("+", Binding::Sum), ("-", Binding::Sum),
    ("*", Binding::Product), ("//", Binding::Product), ("%", Binding::Product),
];
const VARIADIC_FUNCTIONS: [&str; 3] = ["xor", "add32", "add64"];
const BINARY_FUNCTIONS: [&str; 4] = ["sub32", "mul32", "sub64", "mul64"];
const ROTATIONS: [&str; 4] = ["rotr32", "rotl32", "rotr64", "rotl64"];

#[derive(Clone)]
pub struct Text {
    text: String,
    binding: Binding,
}

impl Text {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), binding: Binding::Atom }
    }

    pub fn integer(value: u64) -> Self {
        Self::atom(literal(value))
    }

    pub fn call(function: &str, operands: impl IntoIterator<Item = Text>) -> Self {
        let operands: Vec<_> = operands.into_iter().map(|operand| operand.text).collect();
        Self::atom(format!("{function}({})", operands.join(", ")))
    }

    pub fn infix(self, symbol: &str, right: Text) -> Self {
        let &(_, binding) = OPERATORS.iter().find(|own| own.0 == symbol).expect("an operator");
        // Comparisons do not chain, and the others group to the left.
        let is_left_loose = self.binding < binding || self.binding == Binding::Comparison;
        let (left, is_right_loose) = (self.bracketed_if(is_left_loose), right.binding <= binding);
        Self { text: format!("{left} {symbol} {}", right.bracketed_if(is_right_loose)), binding }
    }

    pub fn to_json(&self) -> Value {
        text_to_json(&self.text)
    }

    fn negated(self) -> Self {
        let operand = self.bracketed_if(self.binding < Binding::Negation);
        Self { text: format!("-{operand}"), binding: Binding::Negation }
    }

    fn power(self, exponent: u32) -> Self {
        let base = self.bracketed_if(self.binding < Binding::Atom);
        Self { text: format!("{base}^{exponent}"), binding: Binding::Power }
    }

    fn bracketed_if(&self, is_loose: bool) -> String {
        if is_loose { format!("({})", self.text) } else { self.text.clone() }
    }
}

/// What a random formula may read.
#[derive(Clone)]
pub struct Vocabulary<'a> {
    field: Field,
    /// Names to read on any row.
    pub columns: Vec<String>,
    /// Words that take an edge value on each row. They are read the most.
    pub edge_words: Vec<String>,
    /// What is read just as it stands.
    pub atoms: Vec<String>,
    pub sources: &'a [Source],
}

impl Vocabulary<'_> {
    /// That of padding and fixed columns.
    pub fn bare(field: Field) -> Self {
        let atoms = ["row", "row", "rows"].map(String::from).into();
        Self { field, columns: Vec::new(), edge_words: Vec::new(), atoms, sources: &[] }
    }

    /// It is shallow, so that few operations are hidden by those around them.
    pub fn formula(&self, rng: &mut Rng) -> Text {
        let depth = *pick(rng, &[0, 1, 1, 1, 1, 1, 2, 2, 2, 3]);
        self.nested(rng, depth)
    }

    /// Takes the edge values in turn down the rows, so that no constant folding meets them.
    pub fn edge_cycle(&self, rng: &mut Rng) -> Text {
        let mut edges = Vec::from(main_edges(self.field));
        edges.extend((0..rng.gen_range(0..8)).map(|_| self.edge(rng)));
        edges.shuffle(rng);
        let place = Text::atom("row").infix("%", Text::integer(edges.len() as u64));
        let rest = edges[1..].iter().zip(1..);
        rest.fold(Text::integer(edges[0]), |others, (&edge, index)| {
            let is_here = place.clone().infix("==", Text::integer(index));
            Text::call("select", [is_here, Text::integer(edge), others])
        })
    }

    fn edge(&self, rng: &mut Rng) -> u64 {
        let modulus = u64::from(self.field.modulus);
        let others = [32, 64, 1 << 31, 1 << 63, 2 * modulus, modulus << 32, modulus * modulus];
        let edge = *pick(rng, &[&main_edges(self.field)[..], &others].concat());
        edge.wrapping_add_signed(*pick(rng, &[0, 0, 1, -1]))
    }

    fn nested(&self, rng: &mut Rng, depth: u32) -> Text {
        if depth == 0 {
            return self.leaf(rng);
        }
        let inner = |rng: &mut Rng| {
            let depth = if rng.gen_bool(0.7) { depth - 1 } else { 0 };
            self.nested(rng, depth)
        };
        let first = inner(rng);
        match rng.gen_range(0..if self.sources.is_empty() { 32 } else { 38 }) {
            0..16 => {
                let &(symbol, binding) = pick(rng, &OPERATORS);
                let second = match (symbol, binding) {
                    ("//" | "%", _) | (_, Binding::Shift) => small_or(rng, inner),
                    (_, Binding::Comparison) if rng.gen_bool(0.2) => first.clone(),
                    _ => inner(rng),
                };
                first.infix(symbol, second)
            }
            16..19 => {
                let others: Vec<_> = (0..*pick(rng, &[1, 1, 2, 4])).map(|_| inner(rng)).collect();
                Text::call(pick::<&str>(rng, &VARIADIC_FUNCTIONS), [vec![first], others].concat())
            }
            19..23 => Text::call(pick::<&str>(rng, &BINARY_FUNCTIONS), [first, inner(rng)]),
            23..27 => Text::call(pick::<&str>(rng, &ROTATIONS), [first, small_or(rng, inner)]),
            27..29 => Text::call("select", [first, inner(rng), inner(rng)]),
            29 => Text::call("inverse", [first]),
            30 => first.negated(),
            31 => first.power(*pick(rng, &[0, 1, 2, 3, 7, 31, self.field.modulus - 1, u32::MAX])),
            _ => pick(rng, self.sources).read(rng, first, self.field),
        }
    }

    fn leaf(&self, rng: &mut Rng) -> Text {
        match rng.gen_range(0..20) {
            0..6 if !self.edge_words.is_empty() => Text::atom(pick(rng, &self.edge_words)),
            0..13 if !self.columns.is_empty() => {
                let offset = *pick(rng, &[0, 0, 0, 0, 0, 0, 0, 0, 1, -1, 2, -3, 300, -(1 << 20)]);
                Text::atom(shifted(pick(rng, &self.columns).as_str(), offset))
            }
            0..16 => Text::atom(pick(rng, &self.atoms)),
            16..18 => Text::integer(self.edge(rng)),
            _ => Text::integer(rng.r#gen::<u64>() >> rng.gen_range(0..64u32)),
        }
    }
}

/// The operands that every operator must meet.
pub fn main_edges(field: Field) -> [u64; 4] {
    [0, field.modulus.into(), 1 << 32, u64::MAX]
}

/// Mostly a divisor or a number of bits that leaves something of the other operand.
fn small_or(rng: &mut Rng, any: impl Fn(&mut Rng) -> Text) -> Text {
    match rng.gen_range(0..6) {
        0 => Text::integer(*pick(rng, &[0, 1, 2, 3, 8, 10, 31, 32, 33, 63, 64, 65, 256])),
        1 => any(rng).infix("%", Text::integer(70)),
        2 => Text::integer(rng.gen_range(0..64)),
        _ => any(rng),
    }
}
