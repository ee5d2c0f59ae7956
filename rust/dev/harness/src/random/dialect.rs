//! What a random AIR may contain under each protocol.

use rand::Rng as _;

use super::{Rng, pick};
use crate::io::Column;
use crate::{Field, Protocol};

const MAX_CIRCLE_OFFSET: i32 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub protocol: Protocol,
    /// What the protocol proves of constraints and counts, and under SWIRL of tuples too.
    pub max_degree: u32,
    /// Allows what Gyre computes, expands or lowers. Without it no random number is drawn for
    /// those, which the stored vectors rely on.
    pub computes: bool,
    /// How far a table's degrees as written may be above the protocol's.
    pub(super) excess_degree: u32,
}

impl Dialect {
    pub const CIRCLE: Self =
        Self { protocol: Protocol::Circle, max_degree: 3, computes: false, excess_degree: 0 };

    pub fn swirl(max_degree: u32) -> Self {
        Self { protocol: Protocol::Swirl, max_degree, ..Self::CIRCLE }
    }

    /// Whether to use a feature that needs `computes`.
    pub(super) fn computes_with_chance(self, rng: &mut Rng, chance: f64) -> bool {
        self.computes && rng.gen_bool(chance)
    }

    pub(super) fn for_table(mut self, rng: &mut Rng) -> Self {
        if self.computes_with_chance(rng, 0.5) {
            self.excess_degree = *pick(rng, &[1, 1, 2, 3, 6]);
        }
        self
    }

    pub(super) fn field(self) -> Field {
        self.protocol.field()
    }

    pub(super) fn is_circle(self) -> bool {
        self.protocol == Protocol::Circle
    }

    /// Mostly uniform, with the values at which reductions go wrong mixed in.
    pub(super) fn value(self, rng: &mut Rng) -> u32 {
        let modulus = self.field().modulus;
        if rng.gen_bool(0.1) {
            *pick(rng, &[0, 1, modulus - 1, 1 << 30])
        } else {
            rng.gen_range(0..modulus)
        }
    }

    pub(super) fn column(self, rng: &mut Rng, rows: usize) -> Column {
        match rng.gen_range(0..12) {
            0 => vec![self.value(rng); rows],
            1 => (0..rows).map(|_| rng.gen_range(0..2)).collect(),
            _ => (0..rows).map(|_| self.value(rng)).collect(),
        }
    }

    /// The non-zero row offsets of one table. They are few, so that they meet on one column.
    pub(super) fn offsets(self, rng: &mut Rng, rows: i32) -> Vec<i32> {
        if !self.is_circle() {
            return if rng.gen_bool(0.6) { vec![1] } else { Vec::new() };
        }
        let near = [1, 1, -1, -1, 2, -2, 3, -7];
        let far =
            [rows / 2, rows, -rows - 1, 3 * rows + 2, MAX_CIRCLE_OFFSET, 1 - MAX_CIRCLE_OFFSET];
        let choices = [near.as_slice(), &far].concat();
        (0..*pick(rng, &[0, 1, 2, 3, 4, 6])).map(|_| *pick(rng, &choices)).collect()
    }

    /// An exponent for a constant. SWIRL's keygen spells a power out as that many products.
    pub(super) fn exponent(self, rng: &mut Rng) -> u32 {
        let choices = [1, 2, 5, 31, self.field().modulus - 2, u32::MAX];
        *pick(rng, if self.is_circle() { &choices } else { &choices[..4] })
    }

    pub(super) fn max_written_degree(self) -> u32 {
        self.max_degree + self.excess_degree
    }

    pub fn max_tuple_degree(self) -> u32 {
        if self.is_circle() { 2 } else { self.max_degree }
    }

    pub(super) fn max_written_tuple_degree(self) -> u32 {
        self.max_tuple_degree() + self.excess_degree
    }

    pub(super) fn max_bus_number(self) -> u32 {
        if self.is_circle() { (1 << 30) - 1 } else { u16::MAX.into() }
    }
}
