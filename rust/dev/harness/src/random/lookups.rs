//! Random pairs of lookups that cancel, and random batches for them.

use rand::Rng as _;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::table::TableDraft;
use super::term::Term;
use super::{Dialect, Rng, pick};
use crate::io::Column;

const AUTO: &str = "auto";

pub struct Bus {
    pub name: String,
    pub tuple_length: usize,
}

pub struct LookupDraft {
    pub bus: String,
    values: Vec<Value>,
    count: Value,
    value_degree: u32,
    count_degree: u32,
}

impl LookupDraft {
    pub fn new(bus: &str, values: &[Term], count: &Term) -> Self {
        Self {
            bus: bus.to_owned(),
            values: values.iter().map(Term::to_json).collect(),
            count: count.to_json(),
            value_degree: values.iter().map(|value| value.degree).fold(0, u32::max),
            count_degree: count.degree,
        }
    }

    pub fn degree(&self) -> u32 {
        self.value_degree.max(self.count_degree)
    }
}

/// The count that Gyre fills in. Its values are not known here.
pub fn auto_count(table: &TableDraft) -> Term {
    table.unknown(AUTO, 1)
}

/// Adds a lookup to `tables[from]` and one that cancels it to `tables[to]`, which takes columns.
/// If `from` takes none, it must be no taller than `to`.
pub fn connect(
    rng: &mut Rng,
    tables: &mut [TableDraft],
    from: usize,
    to: usize,
    bus: &Bus,
    may_wrap: bool,
) {
    let dialect = tables[from].dialect;
    let degree = *pick(rng, &[0, 1, 1, 1, dialect.max_written_tuple_degree()]);
    let tuple: Vec<Term> =
        (0..bus.tuple_length).map(|_| tables[from].random_term(rng, degree)).collect();
    let (from_rows, to_rows) = (tables[from].rows, tables[to].rows);

    // Row i of `to` repeats the tuple on row `origins[i]` of `from`.
    let mut origins: Vec<usize> = (0..to_rows).map(|row| row % from_rows).collect();
    let (from_count, to_count);
    if dialect.computes_with_chance(rng, 0.35) {
        origins.fill_with(|| rng.gen_range(0..from_rows as u32) as usize);
        to_count = random_count_where(rng, &tables[to], |count| is_small(count, dialect));
        from_count = auto_count(&tables[from]);
    } else if tables[from].takes_columns && (to_rows < from_rows || rng.gen_bool(0.5)) {
        origins.fill_with(|| rng.gen_range(0..from_rows as u32) as usize);
        to_count =
            random_count_where(rng, &tables[to], |count| may_wrap || is_small(count, dialect));
        let mut totals = vec![0; from_rows];
        for (&origin, &count) in origins.iter().zip(&to_count.values) {
            totals[origin] = dialect.field().sum(totals[origin], count);
        }
        from_count = cancelling_count(rng, &mut tables[from], totals);
    } else {
        origins.shuffle(rng);
        // Each count is cancelled on its own, so only one that could be a literal must be small.
        from_count = random_count_where(rng, &tables[from], |count| {
            may_wrap
                || is_small(count, dialect)
                || count.values.iter().any(|&value| value != count.values[0])
        });
        let mut unpaid = from_count.values.clone();
        let shares = origins.iter().map(|&origin| std::mem::take(&mut unpaid[origin])).collect();
        to_count = cancelling_count(rng, &mut tables[to], shares);
    }

    let degree = *pick(rng, &[1, 1, 1, dialect.max_written_tuple_degree()]);
    let mut copy = |value: &Term| {
        let wanted = origins.iter().map(|&origin| value.values[origin]).collect();
        tables[to].term_equal_to(rng, &wanted, degree)
    };
    let copies: Vec<Term> = tuple.iter().map(&mut copy).collect();
    tables[from].lookups.push(LookupDraft::new(&bus.name, &tuple, &from_count));
    tables[to].lookups.push(LookupDraft::new(&bus.name, &copies, &to_count));
}

/// Adds two cancelling lookups of a long tuple over two columns: many terms for little trace.
pub fn add_long_lookups(rng: &mut Rng, table: &mut TableDraft, tuple_length: usize) {
    let columns = [(); 2].map(|()| table.add_unread_column(table.random_column(rng)));
    let order: Vec<usize> = (0..tuple_length).map(|_| *pick(rng, &[0, 1])).collect();
    let one = table.integer(1);
    let field = table.dialect.field();
    for (offset, count) in [(0, one.clone()), (1, -one)] {
        let reads =
            columns.each_ref().map(|(name, values)| Term::column(field, name, values, offset));
        let mut lookup = LookupDraft::new("long", &reads, &count);
        lookup.values = order.iter().map(|&index| reads[index].to_json()).collect();
        table.lookups.push(lookup);
    }
}

/// Whether its sizes add up to so little that all the counts of an AIR stay below the modulus.
fn is_small(count: &Term, dialect: Dialect) -> bool {
    let modulus = dialect.field().modulus;
    let total: u64 = count.values.iter().map(|&value| u64::from(value.min(modulus - value))).sum();
    total <= u64::from(modulus / 32)
}

fn random_count_where(rng: &mut Rng, table: &TableDraft, suits: impl Fn(&Term) -> bool) -> Term {
    loop {
        let count = random_count(rng, table);
        if suits(&count) {
            return count;
        }
    }
}

fn random_count(rng: &mut Rng, table: &TableDraft) -> Term {
    let max_degree = table.dialect.max_written_degree();
    match rng.gen_range(0..max_degree + 4) {
        degree if degree <= max_degree => table.random_term(rng, degree),
        choice if choice == max_degree + 1 => -table.integer(1),
        _ => table.integer(1),
    }
}

fn cancelling_count(rng: &mut Rng, table: &mut TableDraft, totals: Column) -> Term {
    let max_degree = table.dialect.max_written_degree();
    let degree = *pick(rng, &[1, 1, 1, max_degree.min(2), max_degree]);
    -table.term_equal_to(rng, &totals, degree)
}

/// A table's `lookups`, in random order and sometimes with explicit batches.
pub fn lookups_json(rng: &mut Rng, dialect: Dialect, mut lookups: Vec<LookupDraft>) -> Vec<Value> {
    lookups.shuffle(rng);
    let batches = (dialect.is_circle() && rng.gen_bool(0.4)).then(|| random_batches(rng, &lookups));
    let entry = |(index, lookup): (usize, &LookupDraft)| {
        let mut entry = json!({"bus": lookup.bus, "values": lookup.values});
        if lookup.count != 1 || rng.gen_bool(0.3) {
            entry["count"] = lookup.count.clone();
        }
        if dialect.computes_with_chance(rng, 0.3) {
            entry["name"] = format!("lookup {index} of a table").into();
        }
        if lookup.count != AUTO && rng.gen_bool(0.3) {
            entry["weight"] = json!(pick(rng, &[0, 1, 5]));
        }
        if let Some(batches) = &batches {
            entry["batch"] = json!(batches.iter().position(|batch| batch.contains(&index)));
        }
        entry
    };
    lookups.iter().enumerate().map(entry).collect()
}

/// The lookups of each batch.
fn random_batches(rng: &mut Rng, lookups: &[LookupDraft]) -> Vec<Vec<usize>> {
    // A batch's constraint is column × Π denominators − Σ count × Π other denominators.
    let is_cubic = |batch: &[usize]| {
        // Lowering leaves no degree higher than these.
        let lowered = |own: &LookupDraft| (own.value_degree.min(2), own.count_degree.min(3));
        let degrees = || batch.iter().map(|&index| lowered(&lookups[index]));
        let product: u32 = degrees().map(|(value, _)| value).sum();
        product <= 2 && degrees().all(|(value, count)| count + product - value <= 3)
    };
    let mut batches: Vec<Vec<usize>> = Vec::new();
    for index in 0..lookups.len() {
        let mut open = batches.iter_mut();
        match open
            .find(|batch| is_cubic(&[batch.as_slice(), &[index]].concat()) && rng.gen_bool(0.85))
        {
            Some(batch) => batch.push(index),
            None => batches.push(vec![index]),
        }
    }
    batches.shuffle(rng);
    batches
}
