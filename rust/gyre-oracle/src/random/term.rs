//! An expression's text together with its value on every row. The values never pass through the
//! parser, so a parser that misreads the text fails to prove the trace.

use std::ops::{Add, Mul, Neg, Sub};

use serde_json::Value;
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::{M31, P};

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
}

impl Term {
    pub fn atom(text: String, degree: u32, values: Column) -> Self {
        Self { text, binding: Binding::Atom, degree, values }
    }

    pub fn integer(value: u64, rows: usize) -> Self {
        let text =
            if value % 3 == 2 && value > 9 { format!("{value:#x}") } else { value.to_string() };
        Self::atom(text, 0, vec![M31((value % u64::from(P)) as u32); rows])
    }

    pub fn column(name: &str, values: &Column, offset: i32) -> Self {
        let text = match offset {
            0 => name.to_owned(),
            1 => format!("next({name})"),
            -1 => format!("prev({name})"),
            _ => format!("shift({name}, {offset})"),
        };
        Self::atom(text, 1, rotated(values, offset))
    }

    pub fn bracketed(self) -> Self {
        Self::atom(format!("( {} )", self.text), self.degree, self.values)
    }

    pub fn pow(self, exponent: u32) -> Self {
        Self {
            text: format!("{}^{exponent}", self.operand(Binding::Atom)),
            binding: Binding::Power,
            degree: self.degree * exponent,
            values: self.values.iter().map(|value| value.pow(exponent.into())).collect(),
        }
    }

    /// A JSON integer where that stands for the same text.
    pub fn to_json(&self) -> Value {
        match self.text.parse::<i64>() {
            Ok(number) if number.to_string() == self.text => number.into(),
            _ => self.text.as_str().into(),
        }
    }

    fn operand(&self, least: Binding) -> String {
        if self.binding < least { format!("({})", self.text) } else { self.text.clone() }
    }

    fn combine(self, symbol: char, right: Term, operation: fn(M31, M31) -> M31) -> Term {
        let (binding, tighter, degree) = match symbol {
            '*' => (Binding::Product, Binding::Negation, self.degree + right.degree),
            _ => (Binding::Sum, Binding::Product, self.degree.max(right.degree)),
        };
        Term {
            text: format!("{} {symbol} {}", self.operand(binding), right.operand(tighter)),
            binding,
            degree,
            values: self.values.iter().zip(right.values).map(|(&a, b)| operation(a, b)).collect(),
        }
    }
}

impl Add for Term {
    type Output = Term;

    fn add(self, right: Term) -> Term {
        self.combine('+', right, M31::add)
    }
}

impl Sub for Term {
    type Output = Term;

    fn sub(self, right: Term) -> Term {
        self.combine('-', right, M31::sub)
    }
}

impl Mul for Term {
    type Output = Term;

    fn mul(self, right: Term) -> Term {
        self.combine('*', right, M31::mul)
    }
}

impl Neg for Term {
    type Output = Term;

    fn neg(self) -> Term {
        Term {
            text: format!("-{}", self.operand(Binding::Negation)),
            binding: Binding::Negation,
            degree: self.degree,
            values: self.values.into_iter().map(M31::neg).collect(),
        }
    }
}

/// Row i of the result is row i + `offset` of `values`.
pub fn rotated(values: &Column, offset: i32) -> Column {
    let mut result = values.clone();
    result.rotate_left(offset.rem_euclid(values.len() as i32) as usize);
    result
}
