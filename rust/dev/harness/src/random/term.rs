//! An expression's text together with its value on every row. The values never pass through the
//! parser, so a parser that misreads the text fails to prove the trace.

use std::ops::{Add, Mul, Neg, Sub};

use serde_json::Value;

use crate::Field;
use crate::io::Column;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Negation,
    Power,
    Atom,
}

#[derive(Clone)]
pub struct Term {
    pub text: String,
    binding: Binding,
    pub degree: u32,
    pub values: Column,
    field: Field,
}

impl Term {
    pub fn atom(field: Field, text: String, degree: u32, values: Column) -> Self {
        Self { text, binding: Binding::Atom, degree, values, field }
    }

    pub fn integer(field: Field, value: u64, rows: usize) -> Self {
        Self::atom(field, literal(value), 0, vec![field.reduce(value); rows])
    }

    pub fn column(field: Field, name: &str, values: &Column, offset: i32) -> Self {
        Self::atom(field, shifted(name, offset), 1, rotated(values, offset))
    }

    pub fn bracketed(self) -> Self {
        Self::atom(self.field, format!("( {} )", self.text), self.degree, self.values)
    }

    pub fn pow(self, exponent: u32) -> Self {
        Self {
            text: format!("{}^{exponent}", self.operand(Binding::Atom)),
            binding: Binding::Power,
            degree: self.degree * exponent,
            values: self.values.iter().map(|&value| self.field.power(value, exponent)).collect(),
            field: self.field,
        }
    }

    pub fn to_json(&self) -> Value {
        text_to_json(&self.text)
    }

    fn operand(&self, least: Binding) -> String {
        if self.binding < least { format!("({})", self.text) } else { self.text.clone() }
    }

    fn combine(self, symbol: char, right: Term, operation: fn(Field, u32, u32) -> u32) -> Term {
        let field = self.field;
        let (binding, tighter, degree) = match symbol {
            '*' => (Binding::Product, Binding::Negation, self.degree + right.degree),
            _ => (Binding::Sum, Binding::Product, self.degree.max(right.degree)),
        };
        Term {
            text: format!("{} {symbol} {}", self.operand(binding), right.operand(tighter)),
            binding,
            degree,
            values: self
                .values
                .iter()
                .zip(right.values)
                .map(|(&a, b)| operation(field, a, b))
                .collect(),
            field,
        }
    }
}

impl Add for Term {
    type Output = Term;

    fn add(self, right: Term) -> Term {
        self.combine('+', right, Field::sum)
    }
}

impl Sub for Term {
    type Output = Term;

    fn sub(self, right: Term) -> Term {
        self.combine('-', right, Field::difference)
    }
}

impl Mul for Term {
    type Output = Term;

    fn mul(self, right: Term) -> Term {
        self.combine('*', right, Field::product)
    }
}

impl Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        Term {
            text: format!("-{}", self.operand(Binding::Negation)),
            binding: Binding::Negation,
            degree: self.degree,
            values: self.values.iter().map(|&value| self.field.difference(0, value)).collect(),
            field: self.field,
        }
    }
}

pub fn literal(value: u64) -> String {
    if value % 3 == 2 && value > 9 { format!("{value:#x}") } else { value.to_string() }
}

pub fn shifted(name: &str, offset: i32) -> String {
    match offset {
        0 => name.to_owned(),
        1 => format!("next({name})"),
        -1 => format!("prev({name})"),
        _ => format!("shift({name}, {offset})"),
    }
}

/// A JSON integer where that stands for the same text.
pub fn text_to_json(text: &str) -> Value {
    match text.parse::<i64>() {
        Ok(number) if number.to_string() == text => number.into(),
        _ => text.into(),
    }
}

/// Row i of the result is row i + `offset` of `values`.
pub fn rotated(values: &Column, offset: i32) -> Column {
    let mut result = values.clone();
    result.rotate_left(offset.rem_euclid(values.len() as i32) as usize);
    result
}
