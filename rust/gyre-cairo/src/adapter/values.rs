//! Gives each distinct value of the memory an id, in the order of their first addresses.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rayon::prelude::*;
use stwo_cairo_adapter::memory::{EncodedMemoryValueId as Id, Memory, MemoryConfig};
use stwo_cairo_common::memory::LARGE_MEMORY_VALUE_ID_BASE as FIRST_BIG_ID;

use crate::Result;
use crate::memory::{Value, narrowed};

const SMALL_BITS: u32 = 72;
/// A task's distinct values stay in its core's cache.
const CELLS_IN_TASK: usize = 1 << 15;

/// `values` gives those of some addresses, which are from 1 to below `n_cells`.
pub fn number<Values: Iterator<Item = Result<Value>>>(
    n_cells: u32,
    values: impl Fn(Range<u32>) -> Values + Sync,
) -> Result<Memory> {
    number_with(MemoryConfig::default(), n_cells, values)
}

/// Most cells repeat a value that lies near them. So each task numbers its own cells, and only the
/// values that are new to it go through the one pass that must be in order.
fn number_with<Values: Iterator<Item = Result<Value>>>(
    config: MemoryConfig,
    n_cells: u32,
    values: impl Fn(Range<u32>) -> Values + Sync,
) -> Result<Memory> {
    let mut address_to_id = vec![Id::default(); n_cells as usize];
    let number_locally = |(task, ids): (usize, &mut [Id])| {
        let first = (1 + task * CELLS_IN_TASK) as u32;
        let mut distinct =
            IndexSet::with_capacity_and_hasher(ids.len() / 2, RandomState::default());
        for (value, id) in values(first..first + ids.len() as u32).zip(ids) {
            *id = Id(distinct.insert_full(value?).0 as u32);
        }
        Ok(Vec::from_iter(distinct))
    };
    let tasks = address_to_id[1..].par_chunks_mut(CELLS_IN_TASK).enumerate();
    let distinct: Vec<Vec<Value>> = tasks.map(number_locally).collect::<Result<_>>()?;

    let most_small = 1 << config.log_small_value_capacity;
    let n_candidates = distinct.iter().map(Vec::len).sum::<usize>().min(most_small);
    let mut small = IndexSet::with_capacity_and_hasher(n_candidates, RandomState::default());
    let mut big = IndexSet::<Value, RandomState>::default();
    let mut id_of = |value: Value| {
        let small_id = narrowed(&value, SMALL_BITS).and_then(|low| {
            if small.len() < most_small {
                Some(small.insert_full(low).0)
            } else {
                small.get_index_of(&low)
            }
        });
        Id(small_id.map_or_else(|| FIRST_BIG_ID + big.insert_full(value).0 as u32, |id| id as u32))
    };
    let renumbered = Vec::from_iter(
        distinct.into_iter().map(|values| Vec::from_iter(values.into_iter().map(&mut id_of))),
    );

    let tasks = address_to_id[1..].par_chunks_mut(CELLS_IN_TASK).zip(renumbered);
    tasks.for_each(|(ids, global)| ids.iter_mut().for_each(|id| *id = global[id.0 as usize]));
    let (f252_values, small_values) = (Vec::from_iter(big), Vec::from_iter(small));
    Ok(Memory { config, address_to_id, f252_values, small_values })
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
