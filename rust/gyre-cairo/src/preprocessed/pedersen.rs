//! The points that Pedersen's hash adds up, one for each value of each window of its two operands.
//!
//! The wide table has seven million, which take the host seconds and the device half a gigabyte. But
//! a point is linear in its window's value. So the host lists two short tables of *summands* for each
//! window, one for either half of the value, and a row adds one of each.

use std::iter;
use std::sync::OnceLock;

use gyre_witness::{Builder, Opcode, Word};
use rayon::prelude::*;
use starknet_curve::curve_params::{
    PEDERSEN_P0, PEDERSEN_P1, PEDERSEN_P2, PEDERSEN_P3, SHIFT_POINT,
};
use starknet_types_core::curve::{AffinePoint, ProjectivePoint};
use starknet_types_core::felt::Felt;

use super::constants::words_of;

pub const WORDS_IN_POINT: usize = 16;
const OPERAND_BITS: u32 = 252;
/// An operand's top bits multiply a generator of their own.
const TOP_BITS: u32 = 4;

pub struct Table {
    name: &'static str,
    window_bits: u32,
    summands: OnceLock<Vec<u32>>,
}

pub static WIDE: Table = Table::new("pedersen_points_table_window_bits_18", 18);
pub static NARROW: Table = Table::new("pedersen_points_table_window_bits_9", 9);

impl Table {
    const fn new(name: &'static str, window_bits: u32) -> Self {
        Self { name, window_bits, summands: OnceLock::new() }
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        [&WIDE, &NARROW].into_iter().find(|table| table.name == name)
    }

    fn windows_in_operand(&self) -> u32 {
        OPERAND_BITS / self.window_bits
    }

    /// Of a value's low half and its high one, which is no shorter. Each list of summands has room
    /// for the latter.
    fn half_bits(&self) -> [u32; 2] {
        [self.window_bits / 2, self.window_bits.div_ceil(2)]
    }

    /// Both coordinates of a row's point. The rows past the last window repeat the first.
    pub fn point(&self, builder: &Builder, row: Word) -> Vec<Word> {
        let n_rows = (2 * self.windows_in_operand()) << self.window_bits;
        let is_listed = builder.apply(Opcode::Less, &[row, builder.constant(n_rows)]);
        let row = [builder.apply(Opcode::Select, &[is_listed, row, builder.constant(0)])];
        let [low_bits, high_bits] = self.half_bits();
        let summand = |half: u32, value: Word| {
            let list =
                builder.join(builder.bits(&row, self.window_bits, 32), builder.constant(half), 1);
            let record = builder.join(list, value, high_bits);
            Vec::from_iter((0..WORDS_IN_POINT).map(|word| builder.read(self.name, record, word)))
        };
        let a = summand(0, builder.bits(&row, 0, low_bits));
        let b = summand(1, builder.bits(&row, low_bits, high_bits));
        let ((ax, ay), (bx, by)) = (a.split_at(a.len() / 2), b.split_at(b.len() / 2));
        let minus = |x: &[Word], y: &[Word]| builder.apply_wide(Opcode::FeltSubtract, x, y);
        let times = |x: &[Word], y: &[Word]| builder.apply_wide(Opcode::FeltMultiply, x, y);
        let slope = builder.apply_wide(Opcode::FeltDivide, &minus(by, ay), &minus(bx, ax));
        let x = minus(&minus(&times(&slope, &slope), ax), bx);
        let y = minus(&times(&slope, &minus(ax, &x)), ay);
        [x, y].concat()
    }

    /// Threads that come together may each list them, since rayon's must not wait for a lock.
    pub fn summands(&self) -> &[u32] {
        if let Some(words) = self.summands.get() {
            return words;
        }
        let windows = (0..2 * self.windows_in_operand()).into_par_iter();
        let words =
            windows.flat_map_iter(|window| affine_words(&self.summands_of(window))).collect();
        self.summands.get_or_init(|| words)
    }

    /// Every point of the table has the shift point subtracted. Subtracting it twice from one summand
    /// and adding it to the other keeps both from infinity, and from each other.
    fn summands_of(&self, window: u32) -> Vec<ProjectivePoint> {
        let doubled =
            |point: &ProjectivePoint, times| (0..times).fold(point.clone(), |p, _| p.double());
        let multiples = |first: ProjectivePoint, step: ProjectivePoint, log_count: u32| {
            iter::successors(Some(first), move |point| Some(point + &step)).take(1 << log_count)
        };
        let (operand, place) =
            (window / self.windows_in_operand(), window % self.windows_in_operand());
        let generators = [[PEDERSEN_P0, PEDERSEN_P1], [PEDERSEN_P2, PEDERSEN_P3]];
        let [low, top] = generators[operand as usize].each_ref().map(projective);
        let (shift, [low_bits, high_bits]) = (projective(&SHIFT_POINT), self.half_bits());
        let unit = doubled(&low, place * self.window_bits);
        let high_unit = doubled(&unit, low_bits);
        let top_bits = if place + 1 == self.windows_in_operand() { TOP_BITS } else { 0 };
        let lows = multiples(-&shift.double(), unit, high_bits);
        let highs = multiples(shift, top, top_bits)
            .flat_map(|first| multiples(first, high_unit.clone(), high_bits - top_bits));
        lows.chain(highs).collect()
    }
}

pub fn projective(point: &AffinePoint) -> ProjectivePoint {
    ProjectivePoint::new_unchecked(point.x(), point.y(), Felt::ONE)
}

/// With one inversion for them all.
fn affine_words(points: &[ProjectivePoint]) -> Vec<u32> {
    let mut product = Felt::ONE;
    let before = points.iter().map(|point| (product, product *= point.z()).0);
    let mut scales = Vec::from_iter(before);
    let mut inverse = product.inverse().expect("no summand is at infinity");
    for (scale, point) in scales.iter_mut().zip(points).rev() {
        *scale *= inverse;
        inverse *= point.z();
    }
    let coordinates =
        points.iter().zip(scales).flat_map(|(p, scale)| [p.x() * scale, p.y() * scale]);
    words_of(coordinates.map(|coordinate| coordinate.to_le_digits())).collect()
}
