//! The ranges that a random case is drawn from, and the drawing.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result};
use harness::Protocol;
use harness::conformance::{Features, Placement, load_with_features};
use harness::io::{Folder, Instance, json_file};
use harness::random::{Dialect, RandomAir, Rng, Shape, pick};
use openvm_stark_backend::interaction::LogUpSecurityParameters;
use openvm_stark_backend::{SystemParams, WhirConfig, WhirProximityStrategy, WhirRoundConfig};
use rand::Rng as _;
use serde_json::Value;

use crate::statement::{Keys, lower};
use crate::table_air::LastRow;

/// The presets' bound, which leaves messages of 127 values.
const LOG_MAX_MESSAGE_LENGTH: u32 = 7;

#[derive(Clone)]
pub struct Profile {
    pub shape: Shape,
    pub l_skip: RangeInclusive<u32>,
    /// Of each WHIR round.
    pub queries: RangeInclusive<u32>,
    pub max_pow_bits: u32,
    /// Under `ThroughTransition` the AIR file only names the columns, and the key has the rest.
    pub last_row: LastRow,
    /// Where else Gyre proves the case.
    pub placement: Option<Placement>,
}

pub struct Case {
    /// `air.json`, the fixed columns' files and `traces/`, as Gyre gets them.
    pub folder: Folder,
    /// With the constraints and lookups, whether or not Gyre's file has them.
    pub instance: Instance,
    pub keys: Keys,
    /// What the AIR leaves to Gyre.
    pub recipe_features: Features,
}

impl Profile {
    pub fn ordinary(max_degree: u32) -> Self {
        let shape = Shape {
            dialect: Dialect::swirl(max_degree),
            tables: 1..=5,
            tallest_log_rows: 0..=10,
            wide_share: 0.15,
            links: &[0, 0, 1, 1, 2, 3, 5],
            long_tuple: None,
            counts_may_wrap: false,
        };
        let last_row = LastRow::AsWritten;
        Self { shape, l_skip: 0..=6, queries: 1..=12, max_pow_bits: 8, last_row, placement: None }
    }

    /// The profile of a run's case number `index`. Rare kinds recur at fixed places.
    pub fn of_case(index: u64) -> Self {
        let mut profile = Self::ordinary([3, 4, 2, 5, 3, 1, 4][(index % 7) as usize]);
        let shape = &mut profile.shape;
        if [1, 2, 5, 7, 11, 17, 19, 22, 25, 27, 28, 29].contains(&(index % 30)) {
            // Nothing can be lowered to degree 1.
            shape.dialect = Dialect::swirl(shape.dialect.max_degree.max(2));
            shape.dialect.computes = true;
        }
        match index % 30 {
            7 => {
                (shape.tables, shape.tallest_log_rows) = (1..=2, 11..=11);
                (profile.l_skip, profile.max_pow_bits) = (1..=4, 4);
                profile.placement = Some(Placement::of_turn(index / 30));
            }
            29 if index % 60 == 29 => (shape.tables, shape.tallest_log_rows) = (1..=2, 12..=13),
            3 | 13 | 23 => profile.last_row = LastRow::ThroughTransition,
            6 => (profile.queries, profile.max_pow_bits) = (100..=200, 16),
            9 => (shape.tallest_log_rows, shape.links) = (14..=15, &[0, 2, 3, 5]),
            12 => shape.long_tuple = Some([127, 33, 200, 64][(index / 30 % 4) as usize]),
            15 | 16 => (shape.tables, shape.links) = (1..=2, &[4, 9, 16]),
            18 => (shape.tables, shape.links) = (9..=20, &[5, 30]),
            // The degree times 2^l_skip has a limit.
            21 if shape.dialect.max_degree <= 4 => {
                let l_skip = 10 - (index / 30 % 4) as u32;
                profile.l_skip = l_skip..=l_skip;
            }
            _ => {}
        }
        profile
    }

    /// Leaves the case's files in `scratch`.
    pub fn generate(&self, rng: &mut Rng, scratch: &Path) -> Result<Case> {
        let RandomAir { mut folder, tallest_log_rows } = RandomAir::generate(rng, &self.shape);
        let params = self.params(rng, tallest_log_rows);
        folder.write(scratch)?;
        // An AIR without columns, inputs or public values has no file there.
        fs::create_dir_all(scratch.join("traces"))?;
        let (mut instance, recipe_features) = load_with_features(scratch, self.shape.dialect)?;
        lower(&mut instance, &params)?;
        let keys = Keys::of_file(params, &instance.air, scratch, self.last_row)?;
        if self.last_row == LastRow::ThroughTransition {
            let air = serde_json::from_slice(folder.get("air.json").context("no AIR file")?)?;
            folder.add("air.json", json_file(&names_only(air)?));
            folder.write(scratch)?;
        }
        Ok(Case { folder, instance, keys, recipe_features })
    }

    fn params(&self, rng: &mut Rng, tallest_log_rows: u32) -> SystemParams {
        // Single rows without a skip leave the sumcheck no variable, on which OpenVM panics.
        let l_skip = rng.gen_range(self.l_skip.clone()).max((tallest_log_rows == 0).into());
        let k = rng.gen_range(1..=4);
        let spare = *pick(rng, if tallest_log_rows < 12 { &[0, 0, 0, 1, 2, 3] } else { &[0, 1] });
        let log_stacked_height = tallest_log_rows.max(l_skip).max(k) + spare;
        let most_rounds = log_stacked_height / k;
        let n_rounds = most_rounds.saturating_sub(*pick(rng, &[0, 0, 1, 2, 5])).max(1);
        let rounds = (0..n_rounds)
            .map(|_| WhirRoundConfig { num_queries: rng.gen_range(self.queries.clone()) as usize })
            .collect();
        let max_pow_bits = if rng.gen_bool(0.1) { 0 } else { self.max_pow_bits };
        let [mu_pow_bits, query_phase_pow_bits, folding_pow_bits, pow_bits] =
            [(); 4].map(|()| rng.gen_range(0..=max_pow_bits) as usize);
        let proximity = *pick(
            rng,
            &[
                WhirProximityStrategy::UniqueDecoding,
                WhirProximityStrategy::ListDecoding { m: 2 },
                WhirProximityStrategy::SplitUniqueList { m: 3, list_start_round: 1 },
            ],
        );
        let log_long_message = self.shape.long_tuple.map_or(0, |length| length.ilog2() + 1);
        SystemParams {
            l_skip: l_skip as usize,
            n_stack: (log_stacked_height - l_skip) as usize,
            w_stack: *pick(rng, &[2048, 4096]),
            log_blowup: *pick(rng, &[1, 1, 2, 3]),
            whir: WhirConfig {
                k: k as usize,
                rounds,
                mu_pow_bits,
                query_phase_pow_bits,
                folding_pow_bits,
                proximity,
            },
            logup: LogUpSecurityParameters {
                max_interaction_count: *pick(rng, &[1 << 30, Protocol::Swirl.field().modulus]),
                log_max_message_length: LOG_MAX_MESSAGE_LENGTH.max(log_long_message),
                pow_bits,
            },
            max_constraint_degree: self.shape.dialect.max_degree as usize,
        }
    }
}

fn names_only(mut air: Value) -> Result<Value> {
    air.as_object_mut().context("the AIR is not an object")?.shift_remove("buses");
    let tables = air["tables"].as_array_mut().context("the AIR has no tables")?;
    for table in tables.iter_mut().filter_map(Value::as_object_mut) {
        table.retain(|key, _| !["let", "constraints", "lookups"].contains(&key.as_str()));
    }
    Ok(air)
}
