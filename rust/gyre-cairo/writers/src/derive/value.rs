//! The values of a writer's types, as words of a row function.

use anyhow::{Result, bail, ensure};
use gyre_witness::{Builder, Opcode, Word};

/// An integer of several words, which upstream shows as limbs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub n_bits: u32,
    pub limb_bits: u32,
}

impl Layout {
    pub const FELT: Self = Self { n_bits: 252, limb_bits: 9 };
    pub const FELT_27: Self = Self { n_bits: 252, limb_bits: 27 };

    pub const fn unsigned(n_bits: u32) -> Self {
        Self { n_bits, limb_bits: 12 }
    }

    pub fn n_words(self) -> usize {
        self.n_bits.div_ceil(32) as usize
    }

    pub fn n_limbs(self) -> usize {
        self.n_bits.div_ceil(self.limb_bits) as usize
    }
}

/// It stays in the form that it was made in, so that no row converts it in vain.
#[derive(Clone, Debug)]
pub enum Digits {
    Words(Vec<Word>),
    Limbs(Vec<Word>),
}

#[derive(Clone, Debug)]
pub struct Number(pub Layout, pub Digits);

impl Number {
    pub fn limb(&self, builder: &Builder, index: usize) -> Result<Word> {
        let Self(layout, digits) = self;
        ensure!(index < layout.n_limbs(), "there is no limb {index}");
        Ok(match digits {
            Digits::Words(words) => {
                builder.bits(words, index as u32 * layout.limb_bits, layout.limb_bits)
            }
            Digits::Limbs(limbs) => limbs[index],
        })
    }

    pub fn words(&self, builder: &Builder) -> Vec<Word> {
        let (layout, limbs) = match self {
            Self(_, Digits::Words(words)) => return words.clone(),
            Self(layout, Digits::Limbs(limbs)) => (layout, limbs),
        };
        let word_at = |first: u32| {
            let places = (0..).step_by(layout.limb_bits as usize).zip(limbs);
            let overlapping =
                places.filter(|(place, _)| first < place + layout.limb_bits && *place < first + 32);
            let parts = overlapping.map(|(place, &limb)| match place.checked_sub(first) {
                Some(0) => limb,
                Some(shift) => builder.apply(Opcode::ShiftLeft, &[limb, builder.constant(shift)]),
                None => builder.bits(&[limb], first - place, 32),
            });
            parts.reduce(|a, b| builder.apply(Opcode::Or, &[a, b])).expect("the limbs cover it")
        };
        (0..layout.n_bits).step_by(32).map(word_at).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    M31,
    Bool,
    U16,
    U32,
}

#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar, Word),
    Number(Number),
    /// A tuple, an array, or the three registers.
    List(Vec<Value>),
    Literal(u64),
    /// It gives this word at the row's index.
    Column(Word),
    /// What only a lookup may use, such as a preprocessed cell.
    Opaque,
}

impl Value {
    pub fn m31(word: Word) -> Self {
        Self::Scalar(Scalar::M31, word)
    }

    pub fn number(layout: Layout, words: Vec<Word>) -> Self {
        Self::Number(Number(layout, Digits::Words(words)))
    }

    pub fn as_m31(&self) -> Result<Word> {
        let Self::Scalar(Scalar::M31, word) = self else { bail!("{self:?} is no M31") };
        Ok(*word)
    }

    /// As a call takes it.
    pub fn words(&self, builder: &Builder) -> Result<Vec<Word>> {
        Ok(match self {
            Self::Scalar(_, word) => vec![*word],
            Self::Number(number) => number.words(builder),
            Self::List(items) => {
                items.iter().map(|item| item.words(builder)).collect::<Result<Vec<_>>>()?.concat()
            }
            _ => bail!("{self:?} has no words"),
        })
    }
}

/// Of a table's input or answer.
#[derive(Clone, Debug)]
pub enum Type {
    M31,
    U32,
    Number(Layout),
    List(Vec<Type>),
}

impl Type {
    pub fn of(syntax: &syn::Type) -> Result<Self> {
        Ok(match syntax {
            syn::Type::Tuple(tuple) => {
                Self::List(tuple.elems.iter().map(Self::of).collect::<Result<_>>()?)
            }
            syn::Type::Array(array) => {
                Self::List(vec![Self::of(&array.elem)?; super::syntax::index_of(&array.len)?])
            }
            _ => match super::syntax::text_of(syntax).as_str() {
                "PackedM31" => Self::M31,
                "PackedUInt32" => Self::U32,
                "PackedFelt252" => Self::Number(Layout::FELT),
                "PackedFelt252Width27" => Self::Number(Layout::FELT_27),
                "PackedCasmState" => Self::List(vec![Self::M31; 3]),
                other => bail!("the type {other} is unknown"),
            },
        })
    }

    pub fn n_words(&self) -> usize {
        match self {
            Self::M31 | Self::U32 => 1,
            Self::Number(layout) => layout.n_words(),
            Self::List(items) => items.iter().map(Self::n_words).sum(),
        }
    }

    /// Takes `n_words` from the front.
    pub fn take_words(&self, words: &mut &[Word]) -> Value {
        let mut take = |count| words.split_off(..count).expect("there are enough words").to_vec();
        match self {
            Self::M31 => Value::m31(take(1)[0]),
            Self::U32 => Value::Scalar(Scalar::U32, take(1)[0]),
            Self::Number(layout) => Value::number(*layout, take(layout.n_words())),
            Self::List(items) => Value::List(items.iter().map(|t| t.take_words(words)).collect()),
        }
    }

    /// Takes the limbs that a lookup has of it from the back.
    pub fn take_last_limbs(&self, builder: &Builder, limbs: &mut Vec<Word>) -> Result<Value> {
        let mut take = |count: usize| {
            ensure!(count <= limbs.len(), "the lookup is shorter than the answer");
            Ok(limbs.split_off(limbs.len() - count))
        };
        Ok(match self {
            Self::M31 => Value::m31(take(1)?[0]),
            Self::U32 => {
                let halves = take(2)?;
                Value::Scalar(Scalar::U32, from_halves(builder, halves[0], halves[1]))
            }
            Self::Number(layout) => {
                Value::Number(Number(*layout, Digits::Limbs(take(layout.n_limbs())?)))
            }
            Self::List(items) => {
                let last_first = items.iter().rev().map(|t| t.take_last_limbs(builder, limbs));
                Value::List(last_first.collect::<Result<Vec<_>>>()?.into_iter().rev().collect())
            }
        })
    }
}

pub fn from_halves(builder: &Builder, low: Word, high: Word) -> Word {
    let raised = builder.apply(Opcode::ShiftLeft, &[high, builder.constant(16)]);
    builder.apply(Opcode::Add, &[low, raised])
}
