//! The ranges that a random case is drawn from.

use std::ops::RangeInclusive;

use harness::conformance::Placement;
use harness::io::Folder;
use harness::random::{Dialect, RandomAir, Rng, Shape, pick, rng_of_case};
use rand::Rng as _;

use crate::settings::{Hash, Settings};

pub struct Profile {
    pub shape: Shape,
    pub hash: Hash,
    pub pow_bits: RangeInclusive<u32>,
    pub queries: RangeInclusive<u32>,
    /// Bounds the lifting size, and so the time that a proof takes.
    pub max_log_domain: u32,
    /// Where else Gyre proves the case.
    pub placement: Option<Placement>,
}

pub struct Case {
    /// `air.json`, the fixed columns' files and `traces/`.
    pub folder: Folder,
    pub settings: Settings,
}

impl Profile {
    pub fn ordinary(hash: Hash) -> Self {
        let is_slow = hash == Hash::Poseidon252;
        Self {
            shape: Shape {
                dialect: Dialect::CIRCLE,
                tables: 1..=5,
                tallest_log_rows: if is_slow { 1..=7 } else { 1..=11 },
                wide_share: 0.25,
                links: &[0, 0, 1, 1, 2, 3, 5],
                long_tuple: None,
                counts_may_wrap: false,
            },
            hash,
            pow_bits: if is_slow { 0..=8 } else { 0..=18 },
            queries: 1..=100,
            max_log_domain: if is_slow { 9 } else { 15 },
            placement: None,
        }
    }

    /// The profile of a run's case number `index`. Costly kinds recur at fixed places.
    pub fn of_case(index: u64) -> Self {
        let mut profile = Self::ordinary(Hash::ALL[(index % 3) as usize]);
        let shape = &mut profile.shape;
        shape.dialect.computes = (20..44).contains(&(index % 60));
        // Both periods are multiples of 3, so each place has one hash.
        match (index % 60, index % 240) {
            (6, _) => profile.pow_bits = 22..=22,
            (7 | 19, _) => profile.pow_bits = 21..=22,
            (8, _) => profile.pow_bits = 15..=16,
            (9 | 10, _) => (shape.tallest_log_rows, profile.max_log_domain) = (13..=15, 17),
            (13..=18, _) => (shape.tables, shape.links) = (1..=2, &[5, 9]),
            (place @ (21 | 22), _) => {
                (shape.tables, shape.tallest_log_rows) = (1..=2, 11..=11);
                (profile.pow_bits, profile.max_log_domain) = (0..=4, 13);
                profile.placement = Some(Placement::of_turn(index / 60 + 4 * (place - 21)));
            }
            (24, _) => (shape.tables, shape.tallest_log_rows) = (1..=2, 12..=13),
            (_, 12) => {
                (shape.tallest_log_rows, profile.max_log_domain) = (15..=15, 17);
                (shape.tables, shape.long_tuple) = (1..=1, Some(1100));
            }
            _ => {}
        }
        profile
    }

    pub fn generate(&self, seed: u64, index: u64) -> Case {
        let rng = &mut rng_of_case(seed, index);
        let RandomAir { folder, tallest_log_rows } = RandomAir::generate(rng, &self.shape);
        Case { folder, settings: self.random_settings(rng, tallest_log_rows) }
    }

    fn random_settings(&self, rng: &mut Rng, tallest_log_rows: u32) -> Settings {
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
            is_hiding: false,
        }
    }
}
