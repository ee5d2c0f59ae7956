//! Small instances with OpenVM's keys and proofs, stored so that Gyre's tests need no Rust.

use anyhow::{Result, bail};
use harness::io::Folder;
use harness::random::rng_of_case;

use super::features::features;
use super::profile::{Case, Profile};
use super::reference::Reference;
use crate::statement::Trace;
use crate::table_air::LastRow;

const MAX_CANDIDATES: u64 = 100_000;

/// A vector is the first random case that has all of `features`.
struct Recipe {
    name: &'static str,
    max_degree: u32,
    tables: u32,
    tallest_log_rows: u32,
    /// Where the search starts: a known match, since finding one is slow.
    first_candidate: u64,
    features: &'static [&'static str],
}

#[rustfmt::skip]
const RECIPES: [Recipe; 8] = [
    Recipe { name: "plain", max_degree: 3, tables: 1, tallest_log_rows: 5, first_candidate: 80,
        features: &["no lookups", "no rotations", "no fixed or cached", "l_skip 2", "log blowup 1", "degree at the maximum"] },
    Recipe { name: "fixed_and_cached", max_degree: 2, tables: 1, tallest_log_rows: 4, first_candidate: 416,
        features: &["no lookups", "fixed and cached", "rotated fixed column", "rotated cached column", "k 2"] },
    Recipe { name: "lookups", max_degree: 3, tables: 2, tallest_log_rows: 8, first_candidate: 608,
        features: &["lookups across tables", "different heights", "l_skip 4", "k 4", "all grinding", "public value in a lookup"] },
    Recipe { name: "short_tables", max_degree: 4, tables: 4, tallest_log_rows: 4, first_candidate: 3981,
        features: &["1 row", "short, with lookups", "short, with rotations", "short, with fixed columns", "absent table", "l_skip 3", "k 3"] },
    Recipe { name: "no_skip", max_degree: 5, tables: 2, tallest_log_rows: 3, first_candidate: 828,
        features: &["l_skip 0", "k 1", "1 final coefficient", "tuple of the maximum degree", "log blowup 2"] },
    Recipe { name: "no_stack", max_degree: 1, tables: 1, tallest_log_rows: 6, first_candidate: 11,
        features: &["l_skip 6", "n_stack 0", "leaves a power of two", "no grinding"] },
    Recipe { name: "mixed", max_degree: 4, tables: 3, tallest_log_rows: 6, first_candidate: 447,
        features: &["lookups in some tables", "rotations in some tables", "several cached groups", "selector in a lookup", "optional and present", "log blowup 3"] },
    Recipe { name: "upstream_key", max_degree: 3, tables: 2, tallest_log_rows: 5, first_candidate: 370,
        features: &["IsTransition", "lookups across tables", "fixed and cached", "public values", "l_skip 1"] },
];

pub fn make_all() -> Result<Vec<(&'static str, Folder)>> {
    RECIPES.iter().map(|recipe| Ok((recipe.name, recipe.make()?))).collect()
}

impl Recipe {
    fn make(&self) -> Result<Folder> {
        let mut profile = Profile { queries: 2..=3, ..Profile::ordinary(self.max_degree) };
        profile.shape.tables = self.tables..=self.tables;
        profile.shape.tallest_log_rows = self.tallest_log_rows..=self.tallest_log_rows;
        profile.shape.wide_share = 0.0;
        profile.shape.links = &[0, 1, 2];
        if self.features.contains(&"IsTransition") {
            profile.last_row = LastRow::ThroughTransition;
        }
        for index in self.first_candidate..self.first_candidate + MAX_CANDIDATES {
            let scratch = tempfile::tempdir()?;
            let Case { mut folder, instance, keys, .. } =
                profile.generate(&mut rng_of_case(0, index), scratch.path())?;
            let traces = Trace::all_of(&instance)?;
            if features(&keys, &traces).has_all(self.features) {
                Reference::new(keys, traces)?.add_files(&mut folder)?;
                return Ok(folder);
            }
        }
        bail!("no random case has the features of the vector `{}`", self.name)
    }
}
