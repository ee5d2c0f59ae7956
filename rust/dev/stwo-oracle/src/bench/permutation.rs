//! The `poseidon2` workload's permutation: width 16 over M31, x⁵, 4 + 14 + 4 rounds.

use std::array;
use std::ops::{Add, AddAssign, Mul};

use stwo::core::fields::m31::{M31, P};

pub const WIDTH: usize = 16;
const HALF_FULL_ROUNDS: usize = 4;
const PARTIAL_ROUNDS: usize = 14;
pub const N_SBOXES: usize = 2 * HALF_FULL_ROUNDS * WIDTH + PARTIAL_ROUNDS;

const INTERNAL_DIAGONAL: [u32; WIDTH] =
    [P - 2, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024, 4096, 8192, 16384, 32768, 65536];

/// One for each S-box, in order of use: SplitMix64 from the state 0.
const ROUND_CONSTANTS: [M31; N_SBOXES] = {
    let mut constants = [M31(0); N_SBOXES];
    let mut index = 0;
    while index < N_SBOXES {
        let mut z = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        constants[index] = M31(((z ^ (z >> 31)) % P as u64) as u32);
        index += 1;
    }
    constants
};

/// What the linear layers need of M31, its vectors and the constraint framework's values.
pub trait Element:
    Clone + Add<Output = Self> + AddAssign + AddAssign<M31> + Mul<M31, Output = Self>
{
}

impl<F: Clone + Add<Output = F> + AddAssign + AddAssign<M31> + Mul<M31, Output = F>> Element for F {}

/// `sbox` gets each S-box's input, constant included, and returns its fifth power.
pub fn permute<F: Element>(state: &mut [F; WIDTH], mut sbox: impl FnMut(F) -> F) {
    let mut n_done = 0;
    let mut substitute = |element: &mut F| {
        *element += ROUND_CONSTANTS[n_done];
        *element = sbox(element.clone());
        n_done += 1;
    };
    external_layer(state);
    for round in 0..2 * HALF_FULL_ROUNDS + PARTIAL_ROUNDS {
        if (HALF_FULL_ROUNDS..HALF_FULL_ROUNDS + PARTIAL_ROUNDS).contains(&round) {
            substitute(&mut state[0]);
            internal_layer(state);
        } else {
            state.iter_mut().for_each(&mut substitute);
            external_layer(state);
        }
    }
}

pub fn external_layer<F: Element>(state: &mut [F; WIDTH]) {
    // The circulant matrix with first row (2, 3, 1, 1), in 11 additions.
    for group in state.as_chunks_mut::<4>().0 {
        let [a, b, c, d] = group.clone();
        let (ab, cd) = (a.clone() + b.clone(), c.clone() + d.clone());
        let all = ab.clone() + cd.clone();
        let (all_b, all_d) = (all.clone() + b, all + d);
        *group =
            [all_b.clone() + ab, all_b + c.clone() + c, all_d.clone() + cd, all_d + a.clone() + a];
    }
    let sums: [F; 4] = array::from_fn(|lane| {
        let at = |group: usize| state[4 * group + lane].clone();
        at(0) + at(1) + at(2) + at(3)
    });
    for (index, element) in state.iter_mut().enumerate() {
        *element += sums[index % 4].clone();
    }
}

fn internal_layer<F: Element>(state: &mut [F; WIDTH]) {
    let sum = state[1..].iter().cloned().fold(state[0].clone(), F::add);
    for (element, factor) in state.iter_mut().zip(INTERNAL_DIAGONAL) {
        *element = sum.clone() + element.clone() * M31(factor);
    }
}
