//! The memory: an id for each address, and a small or a big value for each id.

use cairo_air::components::memory_address_to_id::MEMORY_ADDRESS_TO_ID_SPLIT;
use gyre_witness::{Builder, Opcode, Word};
use stwo_cairo_common::memory::{
    LARGE_MEMORY_VALUE_ID_BASE as FIRST_BIG_ID, N_M31_IN_SMALL_FELT252,
};
use stwo_cairo_common::prover_types::cpu::{FELT252_BITS_PER_WORD, FELT252_N_WORDS};

use super::link::{HEIGHT, N_ROWS};
use super::{counts_of, inputs_of};

pub const ADDRESS_TABLE: &str = "memory_address_to_id";
/// The table that counts the uses of public addresses. It has no columns, and upstream lacks it.
pub const PUBLIC_TABLE: &str = "public memory";
pub const LIMB_TABLE: &str = "range_check_9_9";
/// The array of ids begins at address 1.
pub const ADDRESSES: &str = "the memory's addresses";
/// A parameter: the index of a table's first value.
pub const FIRST_VALUE: &str = "its first value";

/// One of the two kinds of value.
pub struct Values {
    pub table: &'static str,
    pub array: &'static str,
    n_words: usize,
    n_limbs: usize,
    /// The pairs of limbs take turns among so many relations of their range check.
    n_relations: usize,
}

pub const BIG: Values = Values {
    table: "memory_id_to_big",
    array: "the memory's big values",
    n_words: 8,
    n_limbs: FELT252_N_WORDS,
    n_relations: 8,
};
pub const SMALL: Values = Values {
    table: "memory_id_to_small",
    array: "the memory's small values",
    n_words: 4,
    n_limbs: N_M31_IN_SMALL_FELT252,
    n_relations: 4,
};

fn record_of(builder: &Builder, address: Word) -> Word {
    builder.apply(Opcode::Subtract, &[address, builder.constant(1)])
}

/// For each kind of value: whether the id is of that kind, and its index there.
fn places_of(builder: &Builder, id: Word) -> [(&'static Values, Word, Word); 2] {
    let is_small = builder.apply(Opcode::Less, &[id, builder.constant(FIRST_BIG_ID)]);
    let is_big = builder.apply(Opcode::Xor, &[is_small, builder.constant(1)]);
    let big_index = builder.apply(Opcode::Subtract, &[id, builder.constant(FIRST_BIG_ID)]);
    [(&BIG, is_big, big_index), (&SMALL, is_small, id)]
}

/// An address's id or an id's value. Nothing if the table is not the memory's.
pub fn read(builder: &Builder, table: &str, key: Word) -> Option<Vec<Word>> {
    if table == ADDRESS_TABLE {
        return Some(vec![builder.read(ADDRESSES, record_of(builder, key), 0)]);
    }
    let word_of = |word| {
        let places = places_of(builder, key).into_iter().filter(|place| word < place.0.n_words);
        let reads = places
            .map(|(values, is_its, index)| builder.read_if(is_its, values.array, index, word));
        reads.reduce(|a, b| builder.apply(Opcode::Or, &[a, b])).expect("a big value has it")
    };
    (table == BIG.table).then(|| (0..BIG.n_words).map(word_of).collect())
}

pub fn count(builder: &Builder, table: &str, key: Word) {
    if table == ADDRESS_TABLE {
        return builder.count(&counts_of(ADDRESSES), record_of(builder, key), 0);
    }
    assert_eq!(table, BIG.table, "only the memory's tables have no derived writer");
    for (values, is_its, index) in places_of(builder, key) {
        builder.count_if(is_its, &counts_of(values.array), index, 0);
    }
}

/// The index that lies `first` past the row's, and whether it is below the parameter `N_ROWS`.
fn index_from(builder: &Builder, first: Word) -> (Word, Word) {
    let index = builder.apply(Opcode::Add, &[first, builder.apply(Opcode::Row, &[])]);
    (index, builder.apply(Opcode::Less, &[index, builder.parameter(N_ROWS)]))
}

pub fn build_public_table(builder: &Builder) {
    let (row, exists) = index_from(builder, builder.constant(0));
    let record = record_of(builder, builder.read_if(exists, &inputs_of(PUBLIC_TABLE), row, 0));
    builder.count_if(exists, &counts_of(ADDRESSES), record, 0);
    for (values, is_its, index) in places_of(builder, builder.read_if(exists, ADDRESSES, record, 0))
    {
        let condition = builder.apply(Opcode::And, &[exists, is_its]);
        builder.count_if(condition, &counts_of(values.array), index, 0);
    }
}

/// The addresses run down one pair of columns after another.
pub fn build_address_table(builder: &Builder) {
    for pair in 0..MEMORY_ADDRESS_TO_ID_SPLIT {
        let factors = [builder.constant(pair as u32), builder.parameter(HEIGHT)];
        let (record, exists) = index_from(builder, builder.apply(Opcode::Multiply, &factors));
        builder.store(2 * pair, builder.read_if(exists, ADDRESSES, record, 0));
        builder.store(2 * pair + 1, builder.read_if(exists, &counts_of(ADDRESSES), record, 0));
    }
}

impl Values {
    pub fn build(&self, builder: &Builder) {
        const LIMB_BITS: u32 = FELT252_BITS_PER_WORD as u32;
        let (index, exists) = index_from(builder, builder.parameter(FIRST_VALUE));
        let read = |word| builder.read_if(exists, self.array, index, word);
        let words = Vec::from_iter((0..self.n_words).map(read));
        let limb = |place: usize| builder.bits(&words, place as u32 * LIMB_BITS, LIMB_BITS);
        (0..self.n_limbs).for_each(|place| builder.store(place, limb(place)));
        builder.store(self.n_limbs, builder.read_if(exists, &counts_of(self.array), index, 0));
        for pair in 0..self.n_limbs / 2 {
            let row = builder.join(limb(2 * pair), limb(2 * pair + 1), LIMB_BITS);
            builder.count(&counts_of(LIMB_TABLE), row, pair % self.n_relations);
        }
    }
}
