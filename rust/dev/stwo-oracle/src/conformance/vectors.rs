//! Small instances with Stwo's proofs, stored so that Gyre's tests need no Rust.

use anyhow::{Result, bail};
use harness::Protocol;
use harness::io::{Folder, Instance};

use super::checks::Reference;
use super::features::features;
use super::profile::{Case, Profile};
use crate::proof_file;
use crate::settings::Hash;
use crate::stark::Statement;

const MAX_CANDIDATES: u64 = 100_000;

/// A vector is the first random case that has all of `features`.
struct Recipe {
    name: &'static str,
    hash: Hash,
    tables: u32,
    tallest_log_rows: u32,
    /// Where the search starts: a known match, since finding one takes up to a minute.
    first_candidate: u64,
    features: &'static [&'static str],
}

#[rustfmt::skip]
const RECIPES: [Recipe; 8] = [
    Recipe { name: "plain", hash: Hash::Blake2s, tables: 1, tallest_log_rows: 5, first_candidate: 15234,
        features: &["empty tree 0", "no lookups", "no lifting size", "log blowup 1", "fold step 1", "log last layer 0", "power", "16 columns"] },
    Recipe { name: "fixed_and_offsets", hash: Hash::Blake2s, tables: 1, tallest_log_rows: 4, first_candidate: 2991,
        features: &["no lookups", "no lifting size", "first", "last", "rotated fixed column", "mask of 3 or more", "fixed .csv", "unused let", "fold step 2"] },
    Recipe { name: "lookups", hash: Hash::Blake2s, tables: 2, tallest_log_rows: 9, first_candidate: 109,
        features: &["lookups across tables", "different heights", "default pair", "no lifting size", "log blowup 1", "fold step 3", "public value in a lookup", "fixed .npy"] },
    Recipe { name: "helpers_m31", hash: Hash::Blake2sM31, tables: 3, tallest_log_rows: 5, first_candidate: 3101,
        features: &["implied lifting size", "two helpers of a column", "shared fixed id", "offset past the height", "quadratic tuple", "cubic count", "log blowup 2"] },
    Recipe { name: "batches_m31", hash: Hash::Blake2sM31, tables: 2, tallest_log_rows: 4, first_candidate: 12905,
        features: &["batch of 3 or more", "non-adjacent batch", "explicit bus number", "absent table", "over 32 columns", "fold step 4", "shared public value"] },
    Recipe { name: "lifted_tiny", hash: Hash::Blake2s, tables: 4, tallest_log_rows: 3, first_candidate: 997,
        features: &["larger lifting size", "zeros in tree 0", "2 rows", "4 rows", "no columns", "no constraints or lookups", "optional and present", "log last layer 2"] },
    Recipe { name: "plain_poseidon252", hash: Hash::Poseidon252, tables: 1, tallest_log_rows: 4, first_candidate: 62459,
        features: &["no lookups", "no lifting size", "fold step 1", "log blowup 3", "log last layer 1", "32 columns", "cached"] },
    Recipe { name: "mixed_poseidon252", hash: Hash::Poseidon252, tables: 3, tallest_log_rows: 6, first_candidate: 1014,
        features: &["lookups across tables", "helper column", "least lifting size", "fold step 5", "no columns, but lookups", "shared first or last"] },
];

pub fn make_all() -> Result<Vec<(&'static str, Folder)>> {
    RECIPES.iter().map(|recipe| Ok((recipe.name, recipe.make()?))).collect()
}

impl Recipe {
    fn make(&self) -> Result<Folder> {
        let mut profile =
            Profile { pow_bits: 2..=8, queries: 3..=5, ..Profile::ordinary(self.hash) };
        profile.shape.tables = self.tables..=self.tables;
        profile.shape.tallest_log_rows = self.tallest_log_rows..=self.tallest_log_rows;
        profile.shape.counts_may_wrap = true;
        profile.shape.wide_share = if self.tallest_log_rows > 5 { 0.0 } else { 0.3 };
        for index in self.first_candidate..self.first_candidate + MAX_CANDIDATES {
            let Case { mut folder, settings } = profile.generate(0, index);
            let scratch = tempfile::tempdir()?;
            folder.write(scratch.path())?;
            let instance = Instance::load(scratch.path(), Protocol::Circle)?;
            let statement = Statement::new(&instance, &settings)?;
            if features(&statement, &settings).has_all(self.features) {
                let reference = Reference::new(statement)?;
                let encoded = proof_file::encode(&reference.statement, &reference.proof)?;
                folder.add("proof.gyre", encoded.bytes().to_vec());
                return Ok(folder);
            }
        }
        bail!("no random case has the features of the vector `{}`", self.name)
    }
}
