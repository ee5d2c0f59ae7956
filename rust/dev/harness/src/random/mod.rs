//! Seeded random AIRs with satisfying traces.

mod arrays;
mod case;
mod constraints;
mod dialect;
mod fixed_formulas;
mod formula;
mod height;
mod lookups;
mod recipe;
mod sources;
mod table;
mod table_file;
mod term;

use rand::{Rng as _, SeedableRng};

pub use case::{RandomAir, Shape};
pub use dialect::Dialect;
pub(crate) use formula::main_edges;

/// ChaCha's output is the same on every platform, which the stored vectors rely on.
pub type Rng = rand_chacha::ChaCha8Rng;

pub fn rng_of_case(seed: u64, index: u64) -> Rng {
    let mut rng = Rng::seed_from_u64(seed);
    rng.set_stream(index);
    rng
}

pub fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.gen_range(0..items.len() as u32) as usize]
}
