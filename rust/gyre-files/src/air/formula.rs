//! The formulas of `docs/reference/computed.md`.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::Token;
use super::expression::{Parser, integer, text_of};
use crate::Field;

/// From the loosest. A symbol comes before any that it starts with.
const LEVELS: [&[&str]; 6] = [
    &["==", "!=", "<=", ">=", "<", ">"],
    &["|"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "//", "%"],
];

#[derive(Debug)]
enum Step {
    Integer(u64),
    Name(String, i32),
    /// An operator or a function, with its number of operands and the sources that it names.
    Apply(String, usize, Vec<String>),
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Formula {
    pub text: String,
    postfix: Vec<Step>,
}

/// One use of an operator or a function.
pub struct Operation<'a> {
    pub name: &'a str,
    pub operands: &'a [u64],
    /// Those that `at`, `row_of` or `rows` names.
    pub columns: &'a [&'a [u32]],
    pub result: u64,
}

/// What a formula reads.
pub trait Reader {
    fn name(&self, name: &str, offset: i32) -> Result<u64>;
    /// The cells of `owner.column`, or of the first column of `owner`.
    fn source(&self, name: &str) -> Result<&[u32]>;
    fn watch(&self, _operation: &Operation) {}
}

/// A row of a table of some height, with nothing else to read.
pub struct BareRow(pub usize, pub usize);

impl Reader for BareRow {
    fn name(&self, name: &str, _offset: i32) -> Result<u64> {
        match name {
            "row" => Ok(self.0 as u64),
            "rows" => Ok(self.1 as u64),
            _ => bail!("unknown name `{name}`"),
        }
    }

    fn source(&self, name: &str) -> Result<&[u32]> {
        bail!("unknown source `{name}`")
    }
}

impl TryFrom<Value> for Formula {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        let text = text_of(value)?;
        let (mut parser, mut postfix) = (Parser::new(&text), Vec::new());
        operators(&mut parser, 0, &mut postfix).with_context(|| format!("in `{text}`"))?;
        ensure!(parser.rest.is_empty(), "unexpected `{}` in `{text}`", parser.rest);
        Ok(Self { text, postfix })
    }
}

fn operators(parser: &mut Parser, level: usize, out: &mut Vec<Step>) -> Result<()> {
    let Some(symbols) = LEVELS.get(level) else { return factor(parser, out) };
    operators(parser, level + 1, out)?;
    while let Some(symbol) = symbols.iter().find(|&&symbol| parser.rest.starts_with(symbol)) {
        parser.rest = parser.rest[symbol.len()..].trim_start();
        operators(parser, level + 1, out)?;
        out.push(Step::Apply((*symbol).into(), 2, Vec::new()));
    }
    Ok(())
}

fn factor(parser: &mut Parser, out: &mut Vec<Step>) -> Result<()> {
    parser.depth += 1;
    ensure!(parser.depth <= 300, "it nests too deeply");
    if parser.accept('-') {
        out.push(Step::Integer(0));
        factor(parser, out)?;
        out.push(Step::Apply("-".into(), 2, Vec::new()));
    } else {
        atom(parser, out)?;
        if parser.accept('^') {
            out.extend([
                Step::Integer(integer(parser.word()?)?),
                Step::Apply("^".into(), 2, Vec::new()),
            ]);
        }
    }
    parser.depth -= 1;
    Ok(())
}

fn atom(parser: &mut Parser, out: &mut Vec<Step>) -> Result<()> {
    if parser.accept('(') {
        operators(parser, 0, out)?;
        return parser.expect(')');
    }
    let step = match parser.word()? {
        function @ ("next" | "prev" | "shift") => {
            let Token::Name { name, offset } = parser.shifted_name(function)? else {
                unreachable!("it gives a name")
            };
            Step::Name(name, offset)
        }
        word if word.starts_with(|c: char| c.is_ascii_digit()) => Step::Integer(integer(word)?),
        function if parser.accept('(') => {
            let (mut n_operands, mut sources) = (0, Vec::new());
            while n_operands + sources.len() == 0 || parser.accept(',') {
                if matches!(function, "rows" | "at" | "row_of") && sources.len() == n_operands {
                    sources.push(parser.word()?.to_owned());
                } else {
                    operators(parser, 0, out)?;
                    n_operands += 1;
                }
            }
            parser.expect(')')?;
            Step::Apply(function.into(), n_operands, sources)
        }
        name => Step::Name(name.into(), 0),
    };
    out.push(step);
    Ok(())
}

impl Formula {
    pub fn evaluate(&self, field: Field, reader: &impl Reader) -> Result<u64> {
        let mut stack = Vec::new();
        for step in &self.postfix {
            let value = match step {
                Step::Integer(value) => *value,
                Step::Name(name, offset) => reader.name(name, *offset)?,
                Step::Apply(name, n_operands, sources) => {
                    let operands = stack.split_off(stack.len() - n_operands);
                    let columns = sources.iter().map(|source| reader.source(source));
                    let columns = columns.collect::<Result<Vec<_>>>()?;
                    let result = apply(field, name, &operands, &columns)?;
                    let (operands, columns) = (&operands, &columns);
                    reader.watch(&Operation { name, operands, columns, result });
                    result
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }
}

fn apply(field: Field, name: &str, operands: &[u64], columns: &[&[u32]]) -> Result<u64> {
    let element = |value| field.reduce(value);
    Ok(match (name, operands, columns) {
        ("rows", [], [column]) => column.len() as u64,
        ("at", &[row], [column]) => column.get(row as usize).map_or(0, |&cell| cell.into()),
        ("row_of", key, _) => {
            let has_key = |&row: &usize| {
                columns.iter().map(|own| u64::from(own[row])).eq(key.iter().copied())
            };
            (0..columns.iter().map(|own| own.len()).min().unwrap_or(0))
                .find(has_key)
                .map_or(u64::MAX, |row| row as u64)
        }
        ("inverse", &[a], _) => field.power(element(a), field.modulus - 2).into(),
        ("select", &[condition, a, b], _) => [b, a][usize::from(condition != 0)],
        (_, &[first, ref others @ ..], []) if !others.is_empty() => {
            others.iter().try_fold(first, |a, &b| binary(field, name, a, b))?
        }
        _ => bail!("`{name}` has the wrong operands"),
    })
}

fn binary(field: Field, name: &str, a: u64, b: u64) -> Result<u64> {
    let (x, y, shift) = (field.reduce(a), field.reduce(b), b.min(64) as u32);
    Ok(match name {
        "+" => field.sum(x, y).into(),
        "-" => field.difference(x, y).into(),
        "*" => field.product(x, y).into(),
        "^" => field.power(x, b.try_into()?).into(),
        "//" => a.checked_div(b).unwrap_or(0),
        "%" => a.checked_rem(b).unwrap_or(a),
        "&" => a & b,
        "|" => a | b,
        "xor" => a ^ b,
        "<<" => a.checked_shl(shift).unwrap_or(0),
        ">>" => a.checked_shr(shift).unwrap_or(0),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "add32" => (a as u32).wrapping_add(b as u32).into(),
        "sub32" => (a as u32).wrapping_sub(b as u32).into(),
        "mul32" => (a as u32).wrapping_mul(b as u32).into(),
        "rotr32" => (a as u32).rotate_right(b as u32).into(),
        "rotl32" => (a as u32).rotate_left(b as u32).into(),
        "add64" => a.wrapping_add(b),
        "sub64" => a.wrapping_sub(b),
        "mul64" => a.wrapping_mul(b),
        "rotr64" => a.rotate_right(b as u32),
        "rotl64" => a.rotate_left(b as u32),
        _ => bail!("unknown function `{name}`"),
    })
}
