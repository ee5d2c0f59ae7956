//! Seeded random AIRs with satisfying traces, and random settings to prove them under.

mod case;
mod constraints;
mod lookups;
mod profile;
mod table;
mod table_file;
mod term;

use rand::Rng as _;
use stwo::core::fields::m31::{M31, P};

pub use case::{Case, generate};
pub use profile::Profile;

use crate::io::Column;

/// ChaCha's output is the same on every platform, which the stored vectors rely on.
type Rng = rand_chacha::ChaCha8Rng;

fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.gen_range(0..items.len() as u32) as usize]
}

/// Mostly uniform, with the values at which reductions go wrong mixed in.
fn random_value(rng: &mut Rng) -> M31 {
    if rng.gen_bool(0.1) {
        M31(*pick(rng, &[0, 1, P - 1, 1 << 30]))
    } else {
        M31(rng.gen_range(0..P))
    }
}

fn random_column(rng: &mut Rng, rows: usize) -> Column {
    match rng.gen_range(0..12) {
        0 => vec![random_value(rng); rows],
        1 => (0..rows).map(|_| M31(rng.gen_range(0..2))).collect(),
        _ => (0..rows).map(|_| random_value(rng)).collect(),
    }
}
