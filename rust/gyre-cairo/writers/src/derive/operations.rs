//! What the operators, functions and methods of upstream's types compute.

use anyhow::{Context, Result, bail, ensure};
use gyre_witness::{Builder, Opcode, Word};
use syn::BinOp;

use super::syntax::text_of;
use super::value::Scalar::{Bool, M31, U16, U32};
use super::value::{Digits, Layout, Number, Value, from_halves};

const M31_MODULUS: u64 = (1 << 31) - 1;
/// A builtin's operand takes this many words from each cell of memory.
const WORDS_IN_MOD_CELL: usize = 3;

pub fn binary(builder: &Builder, operator: &BinOp, a: &Value, b: &Value) -> Result<Value> {
    let unknown = || format!("{a:?} {} {b:?} is unknown", text_of(operator));
    match (a, b) {
        (&Value::Scalar(kind, a), &Value::Scalar(other, b)) if kind == other => {
            let opcode = match (kind, operator) {
                (M31, BinOp::Add(_)) => Opcode::FieldAdd,
                (M31, BinOp::Sub(_)) => Opcode::FieldSubtract,
                (M31, BinOp::Mul(_)) => Opcode::FieldMultiply,
                (Bool | U16 | U32, BinOp::BitAnd(_)) => Opcode::And,
                (U16 | U32, BinOp::BitXor(_)) => Opcode::Xor,
                (U16 | U32, BinOp::Add(_)) => Opcode::Add,
                (U16 | U32, BinOp::Shl(_)) => Opcode::ShiftLeft,
                (U16 | U32, BinOp::Shr(_)) => Opcode::ShiftRight,
                _ => bail!(unknown()),
            };
            let word = builder.apply(opcode, &[a, b]);
            let may_overflow = kind == U16 && matches!(opcode, Opcode::Add | Opcode::ShiftLeft);
            Ok(Value::Scalar(kind, if may_overflow { builder.bits(&[word], 0, 16) } else { word }))
        }
        (Value::Number(a), Value::Number(b)) if a.0 == b.0 && a.0 != Layout::FELT_27 => {
            let (felt, wide) = match operator {
                BinOp::Add(_) => (Opcode::FeltAdd, Opcode::WideAdd),
                BinOp::Sub(_) => (Opcode::FeltSubtract, Opcode::WideSubtract),
                BinOp::Mul(_) => (Opcode::FeltMultiply, Opcode::WideMultiply),
                BinOp::Div(_) => (Opcode::FeltDivide, Opcode::WideDivide),
                _ => bail!(unknown()),
            };
            let opcode = if a.0 == Layout::FELT { felt } else { wide };
            Ok(Value::number(a.0, apply_wide(builder, opcode, a.words(builder), b.words(builder))))
        }
        _ => bail!(unknown()),
    }
}

/// Poseidon's matrices are full of factors 1 and 2, and a sum costs a tenth of a product.
fn apply_wide(builder: &Builder, opcode: Opcode, a: Vec<Word>, b: Vec<Word>) -> Vec<Word> {
    let small = |value| resized(builder, vec![builder.constant(value)], a.len());
    match opcode {
        Opcode::FeltMultiply if a == small(1) => builder.apply_wide(Opcode::FeltAdd, &b, &small(0)),
        Opcode::FeltMultiply if a == small(2) => builder.apply_wide(Opcode::FeltAdd, &b, &b),
        _ => builder.apply_wide(opcode, &a, &b),
    }
}

fn resized(builder: &Builder, mut words: Vec<Word>, n_words: usize) -> Vec<Word> {
    words.resize(n_words, builder.constant(0));
    words
}

fn is_zero(builder: &Builder, words: impl IntoIterator<Item = Word>) -> Word {
    let zero = builder.constant(0);
    let union = words.into_iter().fold(zero, |a, b| builder.apply(Opcode::Or, &[a, b]));
    builder.apply(Opcode::Equal, &[union, zero])
}

/// The layout that a path such as `PackedBigUInt::<384, 6, 32>::from` names.
fn layout_in(path: &syn::Path) -> Result<Layout> {
    let name = text_of(&path.segments[0]);
    Ok(match name.strip_prefix("Packed").unwrap_or(&name) {
        "Felt252" => Layout::FELT,
        "Felt252Width27" => Layout::FELT_27,
        "BigUInt::<384,6,32>" => Layout::unsigned(384),
        "BigUInt::<768,12,64>" => Layout::unsigned(768),
        _ => bail!("the function {} is unknown", text_of(path)),
    })
}

/// `Type::function(argument)`.
pub fn function(builder: &Builder, path: &syn::Path, argument: Value) -> Result<Value> {
    ensure!(path.segments.len() == 2, "the function {} is unknown", text_of(path));
    let [owner, name] = [0, 1].map(|i| path.segments[i].ident.to_string());
    let constant = |kind, value: u64| Ok(Value::Scalar(kind, builder.constant(value.try_into()?)));
    match (owner.as_str(), name.as_str(), argument) {
        (_, "broadcast", value @ (Value::Scalar(..) | Value::Number(_))) => Ok(value),
        ("M31", "from", Value::Literal(value)) => constant(M31, value % M31_MODULUS),
        ("M31", "from", Value::Scalar(U32, word)) => Ok(Value::m31(word)),
        ("UInt16", "from", Value::Literal(value)) if value >> 16 == 0 => constant(U16, value),
        ("UInt32", "from", Value::Literal(value)) => constant(U32, value),
        ("PackedBool", "from_m31", Value::Scalar(M31, word)) => {
            Ok(Value::Scalar(Bool, builder.bits(&[word], 0, 1)))
        }
        ("PackedUInt16", "from_m31", Value::Scalar(M31, word)) => {
            Ok(Value::Scalar(U16, builder.bits(&[word], 0, 16)))
        }
        ("PackedUInt32", "from_m31", Value::Scalar(M31, word)) => Ok(Value::Scalar(U32, word)),
        ("PackedUInt32", "from_limbs", Value::List(halves)) if halves.len() == 2 => {
            Ok(Value::Scalar(U32, from_halves(builder, halves[0].as_m31()?, halves[1].as_m31()?)))
        }
        (_, name, argument) => new_number(builder, layout_in(path)?, name, argument),
    }
}

fn new_number(builder: &Builder, layout: Layout, function: &str, argument: Value) -> Result<Value> {
    let words = match (function, argument) {
        ("from_limbs", Value::List(limbs)) if limbs.len() == layout.n_limbs() => {
            let limbs = limbs.iter().map(Value::as_m31).collect::<Result<_>>()?;
            return Ok(Value::Number(Number(layout, Digits::Limbs(limbs))));
        }
        ("from", Value::List(longs)) => {
            let halves = |long: &Value| {
                let &Value::Literal(long) = long else { bail!("{long:?} is no literal") };
                Ok([long as u32, (long >> 32) as u32].map(|half| builder.constant(half)))
            };
            longs.iter().map(halves).collect::<Result<Vec<_>>>()?.concat()
        }
        ("from_m31", Value::Scalar(M31, word)) => vec![word],
        ("from_packed_felt252" | "from_packed_felt252width27", Value::Number(number)) => {
            number.words(builder)
        }
        ("from_packed_felt252_array", Value::List(cells)) => {
            let low = |cell: &Value| Ok(resized(builder, cell.words(builder)?, WORDS_IN_MOD_CELL));
            cells.iter().map(low).collect::<Result<Vec<_>>>()?.concat()
        }
        ("from_packed_biguint", Value::Number(number)) => {
            let mut words = number.words(builder);
            if words.len() > layout.n_words() {
                builder.require(is_zero(builder, words.drain(layout.n_words()..)));
            }
            words
        }
        (name, argument) => bail!("{name} of {argument:?} is unknown"),
    };
    ensure!(words.len() <= layout.n_words(), "{function} has too many words");
    Ok(Value::number(layout, resized(builder, words, layout.n_words())))
}

pub fn method(builder: &Builder, receiver: &Value, name: &str, rest: &[Value]) -> Result<Value> {
    Ok(match (receiver, name, rest) {
        (&Value::Scalar(Bool | U16, word), "as_m31", []) => Value::m31(word),
        (&Value::Scalar(U32, word), "low", []) => Value::Scalar(U16, builder.bits(&[word], 0, 16)),
        (&Value::Scalar(U32, word), "high", []) => {
            Value::Scalar(U16, builder.bits(&[word], 16, 16))
        }
        (&Value::Scalar(M31, a), "eq", &[Value::Scalar(M31, b)]) => {
            Value::Scalar(Bool, builder.apply(Opcode::Equal, &[a, b]))
        }
        (&Value::Scalar(M31, word), "inverse", []) => {
            builder.require(word);
            Value::m31(builder.apply(Opcode::FieldInverse, &[word]))
        }
        (Value::Number(number), "get_m31", &[Value::Literal(index)]) => {
            Value::m31(number.limb(builder, index.try_into().context("a limb's index")?)?)
        }
        (Value::Number(a), "eq", [Value::Number(b)]) if a.0 == b.0 => {
            let pairs = a.words(builder).into_iter().zip(b.words(builder));
            let differences = pairs.map(|(a, b)| builder.apply(Opcode::Xor, &[a, b]));
            Value::Scalar(Bool, is_zero(builder, differences))
        }
        (Value::Number(a), "widening_mul", [Value::Number(b)]) if a.0 == b.0 => {
            let layout = Layout::unsigned(2 * a.0.n_bits);
            let [a, b] = [a, b].map(|x| resized(builder, x.words(builder), layout.n_words()));
            Value::number(layout, builder.apply_wide(Opcode::WideMultiply, &a, &b))
        }
        (&Value::Column(word), "packed_at" | "get", [Value::Opaque]) => Value::m31(word),
        (Value::Opaque, "packed_at", [Value::Opaque]) => Value::Opaque,
        _ => bail!("the method {name} of {receiver:?} is unknown"),
    })
}
