//! Gives each distinct value of the memory an id, in the order of their first addresses.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use indexmap::IndexSet;
use rayon::prelude::*;
use stwo_cairo_adapter::memory::{EncodedMemoryValueId as Id, Memory, MemoryConfig};
use stwo_cairo_common::memory::LARGE_MEMORY_VALUE_ID_BASE as FIRST_BIG_ID;

use crate::Result;
use crate::memory::{Value, narrowed};

const SMALL_BITS: u32 = 72;
/// A task's distinct values stay in its core's cache.
const CELLS_IN_TASK: usize = 1 << 15;
/// Equal values fall in one shard, so threads can compare the shards' values side by side.
const N_SHARDS: u8 = 16;

/// `values` gives those of some addresses, which are from 1 to below `n_cells`.
pub fn number<Values: Iterator<Item = Result<Value>>>(
    n_cells: u32,
    values: impl Fn(Range<u32>) -> Values + Sync,
) -> Result<Memory> {
    number_with(MemoryConfig::default(), n_cells, values)
}

/// A task's distinct values, in the order of their first cells.
struct Candidates {
    values: Vec<Value>,
    shards: Vec<u8>,
    /// For each, the place of the first candidate with its value, and later its id.
    numbers: Vec<AtomicU32>,
}

/// Most cells repeat a value that lies near them, so each task first numbers its own. The only pass
/// that must be in order then looks nothing up.
fn number_with<Values: Iterator<Item = Result<Value>>>(
    config: MemoryConfig,
    n_cells: u32,
    values: impl Fn(Range<u32>) -> Values + Sync,
) -> Result<Memory> {
    let mut address_to_id = vec![Id::default(); n_cells as usize];
    let sharding = RandomState::default();
    let number_locally = |(task, ids): (usize, &mut [Id])| {
        let first = (1 + task * CELLS_IN_TASK) as u32;
        let mut distinct =
            IndexSet::with_capacity_and_hasher(ids.len() / 2, RandomState::default());
        for (value, id) in values(first..first + ids.len() as u32).zip(ids) {
            *id = Id(distinct.insert_full(value?).0 as u32);
        }
        Ok(Candidates {
            shards: distinct
                .iter()
                .map(|value| sharding.hash_one(value) as u8 % N_SHARDS)
                .collect(),
            numbers: distinct.iter().map(|_| AtomicU32::new(0)).collect(),
            values: distinct.iter().copied().collect(),
        })
    };
    let cells = address_to_id[1..].par_chunks_mut(CELLS_IN_TASK).enumerate();
    let tasks: Vec<Candidates> = cells.map(number_locally).collect::<Result<_>>()?;
    (0..N_SHARDS).into_par_iter().for_each(|shard| find_firsts(&tasks, shard));

    let most_small = 1 << config.log_small_value_capacity;
    let (mut small_values, mut f252_values) = (Vec::new(), Vec::new());
    for (task, own) in tasks.iter().enumerate() {
        for (index, (value, number)) in own.values.iter().zip(&own.numbers).enumerate() {
            let first = number.load(Relaxed) as usize;
            let id = if first != task * CELLS_IN_TASK + index {
                tasks[first / CELLS_IN_TASK].numbers[first % CELLS_IN_TASK].load(Relaxed)
            } else if small_values.len() < most_small
                && let Some(small) = narrowed(value, SMALL_BITS)
            {
                small_values.push(small);
                small_values.len() as u32 - 1
            } else {
                f252_values.push(*value);
                FIRST_BIG_ID + f252_values.len() as u32 - 1
            };
            number.store(id, Relaxed);
        }
    }

    address_to_id[1..].par_chunks_mut(CELLS_IN_TASK).zip(tasks).for_each(|(ids, own)| {
        ids.iter_mut().for_each(|id| id.0 = own.numbers[id.0 as usize].load(Relaxed));
    });
    Ok(Memory { config, address_to_id, f252_values, small_values })
}

/// A candidate's place counts `CELLS_IN_TASK` for each task before its own.
fn find_firsts(tasks: &[Candidates], shard: u8) {
    let n_candidates = tasks.iter().map(|own| own.values.len()).sum::<usize>();
    let mut firsts = HashMap::with_capacity(n_candidates / usize::from(N_SHARDS));
    for (task, own) in tasks.iter().enumerate() {
        for index in (0..own.shards.len()).filter(|&index| own.shards[index] == shard) {
            let place = (task * CELLS_IN_TASK + index) as u32;
            own.numbers[index].store(*firsts.entry(&own.values[index]).or_insert(place), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use stwo_cairo_adapter::memory::{MemoryBuilder, MemoryEntry};

    use super::*;

    #[test]
    fn small_values_past_the_capacity_are_big_as_in_upstream() {
        let config = MemoryConfig { log_small_value_capacity: 10, ..Default::default() };
        let n_cells = 3 * CELLS_IN_TASK as u32;
        let value_at =
            |at: u32| [at / 50 % 900 + at % 3, 0, at % 2 * 255 + at % 7 / 6, 0, 0, 0, 0, 0];
        let entries =
            (1..n_cells).map(|at| MemoryEntry { address: at.into(), value: value_at(at) });
        let expected = MemoryBuilder::from_iter(config.clone(), entries).build().0;
        let found = number_with(config, n_cells, |range| range.map(value_at).map(Ok)).unwrap();
        assert_eq!(found.small_values.len(), 1 << 10);
        assert_eq!(serde_json::json!(found), serde_json::json!(expected));
    }
}
