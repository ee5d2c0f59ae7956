//! Assembles random tables into an AIR and its files.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rand::Rng as _;
use rand::seq::SliceRandom;
use serde_json::{Map, Value, json};

use super::arrays::members;
use super::constraints::{add_constraint, add_high_power, add_shifted_let_constraint};
use super::fixed_formulas::{add_computed_group, add_periodic_columns};
use super::height::choose_height;
use super::lookups::{Bus, add_long_lookups, connect};
use super::recipe::add_recipe;
use super::sources::{Source, write_inputs};
use super::table::TableDraft;
use super::table_file::{write_fixed_group, write_table};
use super::{Dialect, Rng, pick};
use crate::io::{Column, Folder, json_file};

/// The ranges that a random AIR is drawn from.
#[derive(Clone)]
pub struct Shape {
    pub dialect: Dialect,
    /// Counts the present tables.
    pub tables: RangeInclusive<u32>,
    pub tallest_log_rows: RangeInclusive<u32>,
    /// The chance that a table is widened to about 16 or 32 columns.
    pub wide_share: f64,
    /// The choices for how many pairs of lookups the AIR has.
    pub links: &'static [usize],
    /// Gives the tallest table two lookups of this length.
    pub long_tuple: Option<usize>,
    /// Lets a bus balance only modulo the prime, which the protocols prove and `gyre prove`
    /// refuses.
    pub counts_may_wrap: bool,
}

pub struct RandomAir {
    /// `air.json`, the fixed columns' files and `traces/`.
    pub folder: Folder,
    pub tallest_log_rows: u32,
}

impl RandomAir {
    pub fn generate(rng: &mut Rng, shape: &Shape) -> Self {
        let dialect = shape.dialect;
        let tallest = rng.gen_range(shape.tallest_log_rows.clone());
        let mut draft = AirDraft::new(rng, dialect);

        let mut tables = Vec::new();
        let mut log_heights = vec![tallest];
        // Half of the cases keep to heights that Stwo's SIMD backend can prove.
        let shortest = *pick(rng, &[dialect.protocol.min_log_rows(), tallest.min(4)]);
        for _ in 1..rng.gen_range(shape.tables.clone()) {
            let repeated = *pick(rng, &log_heights);
            log_heights.push(if rng.gen_bool(0.3) {
                repeated
            } else {
                rng.gen_range(shortest..=tallest)
            });
        }
        for &log_rows in &log_heights {
            let takes_columns = if dialect.computes {
                rng.gen_bool(0.6)
            } else {
                !dialect.is_circle() || shape.long_tuple.is_some() || rng.gen_bool(0.9)
            };
            tables.push(draft.table(rng, log_rows, takes_columns));
        }
        let n_links = *pick(rng, shape.links);
        draft.link(rng, &mut tables, n_links, shape.counts_may_wrap);
        if let Some(length) = shape.long_tuple {
            add_long_lookups(rng, &mut tables[0], length);
        }
        for table in &mut tables {
            if table.takes_columns && rng.gen_bool(shape.wide_share) {
                widen(rng, table);
            }
        }

        let mut tables: Vec<_> = tables.into_iter().map(|table| (table, true)).collect();
        if rng.gen_bool(0.2) {
            // An absent table still shapes the digest, the bus numbers and the public values.
            let log_rows = *pick(rng, &log_heights);
            let mut absent = [draft.table(rng, log_rows, true)];
            draft.link(rng, &mut absent, 1, shape.counts_may_wrap);
            tables.extend(absent.map(|table| (table, false)));
        }
        if dialect.computes {
            draft.add_recipes(rng, &mut tables);
        }
        for (table, _) in &mut tables {
            // OpenVM's keygen refuses a table that states nothing, and its prover errs at degree 0.
            if !dialect.is_circle() && table.degree() == 0 {
                add_constraint(rng, table);
            }
        }
        tables.shuffle(rng);
        Self { folder: draft.finish(rng, tables), tallest_log_rows: tallest }
    }
}

/// Brings the width to, or next to, a whole number of hash blocks.
fn widen(rng: &mut Rng, table: &mut TableDraft) {
    let width = *pick(rng, &[15, 16, 16, 17, 31, 32, 32, 33, 49]);
    while table.columns.len() < width {
        if table.constraints.is_empty() || rng.gen_bool(0.5) {
            table.add_unread_column(table.random_column(rng));
        } else {
            add_constraint(rng, table);
        }
    }
}

/// What the tables of one AIR share.
struct AirDraft {
    dialect: Dialect,
    folder: Folder,
    public: Vec<(String, u32)>,
    buses: Vec<Bus>,
    inputs: Vec<Value>,
    /// The group that tables of each height may share, with its columns.
    shared_fixed: BTreeMap<usize, (Value, Vec<(String, Column)>)>,
    /// Without fixed columns and selectors, tree 0 is empty.
    has_fixed_tree: bool,
    n_tables: usize,
}

impl AirDraft {
    fn new(rng: &mut Rng, dialect: Dialect) -> Self {
        let n_public = *pick(rng, &[0, 1, 2, 4]);
        Self {
            dialect,
            folder: Folder::default(),
            public: (0..n_public).map(|index| (format!("p{index}"), dialect.value(rng))).collect(),
            buses: Vec::new(),
            inputs: Vec::new(),
            shared_fixed: BTreeMap::new(),
            has_fixed_tree: rng.gen_bool(0.8),
            n_tables: 0,
        }
    }

    fn table(&mut self, rng: &mut Rng, log_rows: u32, takes_columns: bool) -> TableDraft {
        let number = self.n_tables;
        self.n_tables += 1;
        let name = format!("{}{number}", pick(rng, &["t", "Table_", "part-"]));
        let has_selectors = self.has_fixed_tree && rng.gen_bool(0.6);
        let dialect = self.dialect.for_table(rng);
        let mut table = TableDraft::new(rng, dialect, name, log_rows, takes_columns, has_selectors);
        table.public = self.public.iter().filter(|_| rng.gen_bool(0.6)).cloned().collect();
        table.public.shuffle(rng);
        if dialect.computes_with_chance(rng, 0.3) {
            let element = |index| (format!("q{number}[{index}]"), dialect.value(rng));
            table.public.extend((0..3).map(element));
        }
        if dialect.computes_with_chance(rng, 0.4) {
            add_computed_group(rng, &mut table);
        }
        if dialect.computes_with_chance(rng, 0.4) {
            add_periodic_columns(rng, &mut table);
        }

        if self.has_fixed_tree && rng.gen_bool(0.35) {
            let (group, columns) = write_fixed_group(
                rng,
                self.dialect,
                &format!("f{number}"),
                table.rows,
                &mut self.folder,
            );
            table.add_fixed(group, &columns);
        }
        let share = if self.shared_fixed.contains_key(&table.rows) { 0.8 } else { 0.25 };
        if self.has_fixed_tree && rng.gen_bool(share) {
            let (group, columns) = self.shared_fixed.entry(table.rows).or_insert_with(|| {
                let id = format!("s{log_rows}");
                let (mut group, columns) =
                    write_fixed_group(rng, self.dialect, &id, table.rows, &mut self.folder);
                group["id"] = id.into();
                (group, columns)
            });
            table.add_fixed(group.clone(), columns);
        }
        if takes_columns {
            (0..rng.gen_range(1..=3)).for_each(|_| table.add_free_column(rng));
        }
        (0..*pick(rng, &[0, 0, 2, 4])).for_each(|_| table.add_let(rng));
        (0..*pick(rng, &[0, 1, 2, 3, 6])).for_each(|_| add_constraint(rng, &mut table));
        if takes_columns && dialect.computes_with_chance(rng, 0.4) {
            add_shifted_let_constraint(rng, &mut table);
        }
        if takes_columns && dialect.excess_degree > 0 && rng.gen_bool(0.5) {
            add_high_power(rng, &mut table);
        }
        table
    }

    /// This comes last, since no satisfying trace can be worked out here for what follows it.
    fn add_recipes(&mut self, rng: &mut Rng, tables: &mut [(TableDraft, bool)]) {
        let mut sources;
        (self.inputs, sources) = write_inputs(rng, self.dialect, &mut self.folder);
        for (table, _) in tables.iter_mut().filter(|(table, _)| !table.takes_columns) {
            choose_height(rng, table, &sources);
        }
        sources
            .extend(tables.iter().flat_map(|(own, is_present)| Source::all_of(own, *is_present)));
        for (table, is_present) in tables {
            // Under SWIRL a table needs some column.
            if !table.takes_columns || table.is_tall() || rng.gen_bool(0.8) {
                add_recipe(rng, table, *is_present, &sources);
            }
        }
    }

    /// Adds up to `n_links` pairs of lookups that cancel.
    fn link(&mut self, rng: &mut Rng, tables: &mut [TableDraft], n_links: usize, may_wrap: bool) {
        let mut routes = Vec::new();
        for (from, source) in tables.iter().enumerate() {
            for (to, target) in tables.iter().enumerate() {
                if target.takes_columns && (source.takes_columns || source.rows <= target.rows) {
                    routes.push((from, to));
                }
            }
        }
        if routes.is_empty() {
            return;
        }
        for _ in 0..n_links {
            if self.buses.is_empty() || rng.gen_bool(0.7) {
                let name = format!("{}{}", pick(rng, &["bus", "A-", "z_"]), self.buses.len());
                self.buses.push(Bus { name, tuple_length: *pick(rng, &[1, 1, 2, 2, 3, 5]) });
            }
            let (&(from, to), bus) = (pick(rng, &routes), pick(rng, &self.buses));
            connect(rng, tables, from, to, bus, may_wrap);
        }
    }

    /// Takes each table with whether it is present.
    fn finish(mut self, rng: &mut Rng, tables: Vec<(TableDraft, bool)>) -> Folder {
        let mut air = json!({"gyre_air": 1});
        if !self.dialect.is_circle() || rng.gen_bool(0.5) {
            air["protocol"] = self.dialect.protocol.name().into();
        }
        let mut numbers = vec![0, 1, 2, 7, self.dialect.max_bus_number()];
        numbers.shuffle(rng);
        let lookups = || tables.iter().flat_map(|(table, _)| &table.lookups);
        let used = self.buses.iter().filter(|bus| lookups().any(|lookup| lookup.bus == bus.name));
        let numbered = used.filter(|_| rng.gen_bool(0.3)).zip(numbers);
        let numbered: Map<_, _> =
            numbered.map(|(bus, number)| (bus.name.clone(), json!(number))).collect();
        if !numbered.is_empty() {
            air["buses"] = numbered.into();
        }

        if !self.inputs.is_empty() {
            air["inputs"] = self.inputs.into();
        }

        let public = tables.iter().flat_map(|(own, _)| own.public.iter().chain(&own.recipe.claims));
        let public: Map<_, _> = public.map(|(name, value)| (name.clone(), json!(value))).collect();
        if !public.is_empty() {
            let has_lists = self.dialect.computes_with_chance(rng, 0.5);
            let file = if has_lists { members(public) } else { public.into() };
            self.folder.add("traces/public.json", json_file(&file));
        }
        let write = |(table, is_present)| write_table(rng, table, is_present, &mut self.folder);
        air["tables"] = tables.into_iter().map(write).collect();
        self.folder.add("air.json", json_file(&air));
        self.folder
    }
}
