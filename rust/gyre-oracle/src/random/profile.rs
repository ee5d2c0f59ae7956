//! The ranges that a random case is drawn from.

use std::ops::RangeInclusive;

use rand::Rng as _;

use super::{Rng, pick};
use crate::settings::{Hash, Settings};

#[derive(Clone)]
pub struct Profile {
    pub hash: Hash,
    /// Counts the present tables.
    pub tables: RangeInclusive<u32>,
    pub tallest_log_rows: RangeInclusive<u32>,
    pub pow_bits: RangeInclusive<u32>,
    pub queries: RangeInclusive<u32>,
    /// Bounds the lifting size, and so the time that a proof takes.
    pub max_log_domain: u32,
    /// The chance that a table is widened to about 16 or 32 columns.
    pub wide_share: f64,
    /// The choices for how many pairs of lookups the AIR has.
    pub links: &'static [usize],
    /// Gives the tallest table two lookups of this length.
    pub long_tuple: Option<usize>,
}

impl Profile {
    pub fn ordinary(hash: Hash) -> Self {
        let is_slow = hash == Hash::Poseidon252;
        Self {
            hash,
            tables: 1..=5,
            tallest_log_rows: if is_slow { 1..=7 } else { 1..=11 },
            pow_bits: if is_slow { 0..=8 } else { 0..=18 },
            queries: 1..=100,
            max_log_domain: if is_slow { 9 } else { 15 },
            wide_share: 0.25,
            links: &[0, 0, 1, 1, 2, 3, 5],
            long_tuple: None,
        }
    }

    /// The profile of a run's case number `index`. Costly kinds recur at fixed places.
    pub fn of_case(index: u64) -> Self {
        let ordinary = Self::ordinary(Hash::ALL[(index % 3) as usize]);
        let tall = Self { tallest_log_rows: 13..=15, max_log_domain: 17, ..ordinary.clone() };
        // Both periods are multiples of 3, so each place has one hash.
        match (index % 60, index % 240) {
            (6, _) => Self { pow_bits: 22..=22, ..ordinary },
            (7 | 19, _) => Self { pow_bits: 21..=22, ..ordinary },
            (8, _) => Self { pow_bits: 15..=16, ..ordinary },
            (9 | 10, _) => tall,
            (13..=18, _) => Self { tables: 1..=2, links: &[5, 9], ..ordinary },
            (_, 12) => {
                Self { tallest_log_rows: 15..=15, tables: 1..=1, long_tuple: Some(1100), ..tall }
            }
            _ => ordinary,
        }
    }

    pub(super) fn random_settings(&self, rng: &mut Rng, tallest_log_rows: u32) -> Settings {
        let room = self.max_log_domain - tallest_log_rows;
        let log_blowup = room.min(*pick(rng, &[1, 1, 1, 2, 2, 3, 4]));
        let extra_lifting = rng.gen_bool(0.3).then(|| rng.gen_range(0..=2).min(room - log_blowup));
        let log_degree = tallest_log_rows + extra_lifting.unwrap_or(0);
        let fold_step = log_degree.min(*pick(rng, &[1, 1, 2, 3, 4, 5]));
        let (fewest, most) = (*self.queries.start(), *self.queries.end());
        let any_queries = rng.gen_range(self.queries.clone());
        Settings {
            hash: self.hash,
            pow_bits: rng.gen_range(self.pow_bits.clone()),
            queries: *pick(
                rng,
                &[fewest, most, any_queries, any_queries, any_queries.div_ceil(8).max(fewest)],
            ),
            log_blowup,
            fold_step,
            log_last_layer: (log_degree - fold_step).min(*pick(rng, &[0, 0, 0, 1, 2, 3, 4, 5])),
            log_lifting: extra_lifting.map(|_| log_degree + log_blowup),
        }
    }
}
