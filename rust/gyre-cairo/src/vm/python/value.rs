//! The values of a hint, and Python's operations on them.

use std::cmp::Ordering;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use cairo_vm::types::relocatable::{MaybeRelocatable, Relocatable};
use indexmap::IndexMap;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};
use rustpython_parser::ast::{CmpOp, Operator};
use serde_json::Value as Json;

use super::MOST_DEPTH;
use crate::felt;

/// So that no operation takes long.
const MOST_BITS: u64 = 1 << 12;

#[derive(Clone, Debug)]
pub enum Value {
    /// Also `True` and `False`.
    Integer(BigInt),
    Pointer(Relocatable),
    Text(Rc<str>),
    /// Also a tuple. The depth of its nesting is bounded, since freeing it recurses.
    List {
        items: Rc<[Value]>,
        depth: usize,
    },
    Dictionary(Rc<IndexMap<String, Value>>),
    /// JSON's `null`.
    Nothing,
    /// From `program_input`, which may hold numbers that no hint computes with.
    Fraction(f64),
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Integer(u8::from(truth).into())
    }
}

impl From<MaybeRelocatable> for Value {
    fn from(cell: MaybeRelocatable) -> Self {
        match cell {
            MaybeRelocatable::Int(felt) => Self::Integer(felt.to_bigint()),
            MaybeRelocatable::RelocatableValue(pointer) => Self::Pointer(pointer),
        }
    }
}

impl Value {
    pub fn integer(number: BigInt) -> Result<Self> {
        ensure!(number.bits() <= MOST_BITS, too_large());
        Ok(Self::Integer(number))
    }

    pub fn list(items: Vec<Self>) -> Result<Self> {
        let depth_of = |item: &Self| if let Self::List { depth, .. } = item { *depth } else { 0 };
        let depth = 1 + items.iter().map(depth_of).max().unwrap_or(0);
        ensure!(depth <= MOST_DEPTH, "a list is nested over {MOST_DEPTH} deep");
        Ok(Self::List { items: items.into(), depth })
    }

    pub fn from_json(json: &Json) -> Result<Self> {
        Ok(match json {
            Json::Null => Self::Nothing,
            Json::Bool(truth) => Self::from(*truth),
            Json::Number(number) if number.as_str().contains(['.', 'e', 'E']) => {
                Self::Fraction(number.as_f64().unwrap_or(f64::INFINITY))
            }
            Json::Number(number) => Self::parse(number.as_str(), 10)?,
            Json::String(text) => Self::Text(text.as_str().into()),
            Json::Array(items) => {
                Self::list(items.iter().map(Self::from_json).collect::<Result<_>>()?)?
            }
            Json::Object(members) => {
                let member =
                    |(key, value): (&String, _)| Ok((key.clone(), Self::from_json(value)?));
                Self::Dictionary(Rc::new(members.iter().map(member).collect::<Result<_>>()?))
            }
        })
    }

    /// As `int(text, base)`, for the bases 10 and 16.
    pub fn parse(text: &str, base: i64) -> Result<Self> {
        ensure!(text.len() as u64 <= MOST_BITS / 4, "a number has over {} digits", MOST_BITS / 4);
        let (text, is_hex) = (text.trim(), text.to_ascii_lowercase().contains("0x"));
        let number = match (base, is_hex) {
            (10, false) | (16, true) => felt::parse_integer(text),
            (16, false) => BigInt::parse_bytes(text.as_bytes(), 16),
            _ => None,
        };
        number.map(Self::Integer).with_context(|| format!("{text:?} is no number in base {base}"))
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Integer(_) => "an integer",
            Self::Pointer(_) => "a pointer",
            Self::Text(_) => "a string",
            Self::List { .. } => "a list",
            Self::Dictionary(_) => "a dictionary",
            Self::Nothing => "null",
            Self::Fraction(_) => "a number with a fraction",
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Integer(number) => !number.is_zero(),
            Self::Pointer(_) => true,
            Self::Text(text) => !text.is_empty(),
            Self::List { items, .. } => !items.is_empty(),
            Self::Dictionary(members) => !members.is_empty(),
            Self::Nothing => false,
            Self::Fraction(number) => *number != 0.0,
        }
    }

    pub fn small(&self) -> Result<i64> {
        let Self::Integer(number) = self else { bail!("{} is no integer", self.kind()) };
        number.to_i64().with_context(|| format!("{number} is too large there"))
    }

    pub fn pointer(&self) -> Result<Relocatable> {
        let Self::Pointer(pointer) = self else { bail!("{} is no pointer", self.kind()) };
        Ok(*pointer)
    }

    pub fn items(&self) -> Result<Rc<[Self]>> {
        let Self::List { items, .. } = self else { bail!("{} is no list", self.kind()) };
        Ok(Rc::clone(items))
    }

    pub fn cell(&self) -> Result<MaybeRelocatable> {
        match self {
            Self::Integer(number) => {
                Ok(felt::from_integer(number).map_err(anyhow::Error::msg)?.into())
            }
            Self::Pointer(pointer) => Ok(pointer.into()),
            _ => bail!("{} cannot be put in memory", self.kind()),
        }
    }

    pub fn item(&self, key: &Self) -> Result<Self> {
        if let (Self::Dictionary(members), Self::Text(name)) = (self, key) {
            return members
                .get(&**name)
                .cloned()
                .with_context(|| format!("there is no key {name:?}"));
        }
        let (items, index) = (self.items()?, key.small()?);
        let from_start = if index < 0 { index + items.len() as i64 } else { index };
        let item = usize::try_from(from_start).ok().and_then(|i| items.get(i));
        item.cloned().with_context(|| format!("a list of {} has no item {index}", items.len()))
    }

    pub fn combine(&self, operator: Operator, other: &Self) -> Result<Self> {
        let moved = |pointer: &Relocatable, by: Option<i64>| {
            let offset = by.and_then(|by| pointer.offset.checked_add_signed(by as isize));
            let offset = offset.context("a pointer leaves its segment")?;
            Ok(Self::Pointer(Relocatable { offset, ..*pointer }))
        };
        match (self, operator, other) {
            (Self::Integer(a), _, Self::Integer(b)) => Self::integer(arithmetic(a, operator, b)?),
            (Self::Pointer(at), Operator::Add, Self::Integer(by))
            | (Self::Integer(by), Operator::Add, Self::Pointer(at)) => moved(at, by.to_i64()),
            (Self::Pointer(at), Operator::Sub, Self::Integer(by)) => moved(at, (-by).to_i64()),
            (Self::Pointer(a), Operator::Sub, Self::Pointer(b))
                if a.segment_index == b.segment_index =>
            {
                Ok(Self::Integer(BigInt::from(a.offset) - b.offset))
            }
            _ => bail!("Gyre has no {operator:?} of {} and {}", self.kind(), other.kind()),
        }
    }

    pub fn compare(&self, operator: CmpOp, other: &Self) -> Result<bool> {
        let order = match (self, other) {
            (Self::Text(key), Self::Dictionary(members))
                if matches!(operator, CmpOp::In | CmpOp::NotIn) =>
            {
                return Ok(members.contains_key(&**key) == (operator == CmpOp::In));
            }
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Pointer(a), Self::Pointer(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => bail!("Gyre does not compare {} with {}", self.kind(), other.kind()),
        };
        let holds: fn(Ordering) -> bool = match operator {
            CmpOp::Eq => Ordering::is_eq,
            CmpOp::NotEq => Ordering::is_ne,
            CmpOp::Lt => Ordering::is_lt,
            CmpOp::LtE => Ordering::is_le,
            CmpOp::Gt => Ordering::is_gt,
            CmpOp::GtE => Ordering::is_ge,
            _ => {
                bail!("Gyre has no `{}` of {} and {}", operator.as_str(), self.kind(), other.kind())
            }
        };
        Ok(holds(order))
    }
}

fn too_large() -> anyhow::Error {
    anyhow::anyhow!("an integer has over {MOST_BITS} bits")
}

fn arithmetic(a: &BigInt, operator: Operator, b: &BigInt) -> Result<BigInt> {
    let count = || b.to_u32().with_context(|| format!("{b} is no exponent or shift"));
    Ok(match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::FloorDiv | Operator::Mod if b.is_zero() => bail!("it divides by zero"),
        Operator::FloorDiv => a.div_floor(b),
        Operator::Mod => a.mod_floor(b),
        Operator::Pow | Operator::LShift if u64::from(count()?) > MOST_BITS => {
            return Err(too_large());
        }
        Operator::Pow if a.bits().saturating_sub(1) * u64::from(count()?) > MOST_BITS => {
            return Err(too_large());
        }
        Operator::Pow => a.pow(count()?),
        Operator::LShift => a << count()?,
        Operator::RShift => a >> count()?,
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::Div | Operator::MatMult => bail!("Gyre has no {operator:?} of integers"),
    })
}
