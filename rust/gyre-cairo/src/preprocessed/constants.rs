//! The hashes' constants for each round, as arrays that are named after their tables.

use gyre_witness::{Builder, Word};
use stwo_cairo_common::preprocessed_columns::blake::BLAKE_SIGMA;
use stwo_cairo_common::preprocessed_columns::poseidon_round_keys::POSEIDON_ROUND_KEYS;

/// The words in a record, and all the records. Nothing for any other table.
pub fn records(table: &str) -> Option<(usize, Vec<u32>)> {
    let (n_rounds, words) = match table {
        "blake_round_sigma" => (BLAKE_SIGMA.len(), BLAKE_SIGMA.concat()),
        "poseidon_round_keys" => {
            (POSEIDON_ROUND_KEYS.len(), words_of(POSEIDON_ROUND_KEYS.concat()).collect())
        }
        _ => return None,
    };
    Some((words.len() / n_rounds, words))
}

pub fn read(builder: &Builder, table: &str, round: Word) -> Option<Vec<Word>> {
    let (width, _) = records(table)?;
    Some((0..width).map(|word| builder.read(table, round, word)).collect())
}

/// Both have their lowest part first.
pub fn words_of(felts: impl IntoIterator<Item = [u64; 4]>) -> impl Iterator<Item = u32> {
    felts.into_iter().flatten().flat_map(|long| [long as u32, (long >> 32) as u32])
}
