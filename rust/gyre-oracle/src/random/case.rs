//! Assembles random tables into an AIR, its files and its settings.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{Rng as _, SeedableRng};
use serde_json::{Map, Value, json};
use stwo::core::fields::m31::M31;

use super::constraints::add_constraint;
use super::lookups::{Bus, add_long_lookups, connect};
use super::table::TableDraft;
use super::table_file::{write_fixed_group, write_table};
use super::{Profile, Rng, pick, random_column, random_value};
use crate::io::{Column, Folder};
use crate::settings::Settings;

pub struct Case {
    /// `air.json`, the fixed columns' files and `traces/`.
    pub folder: Folder,
    pub settings: Settings,
}

pub fn generate(profile: &Profile, seed: u64, index: u64) -> Case {
    let rng = &mut Rng::seed_from_u64(seed);
    rng.set_stream(index);
    let tallest = rng.gen_range(profile.tallest_log_rows.clone());
    let mut draft = AirDraft::new(rng);

    let mut tables = Vec::new();
    let mut log_heights = vec![tallest];
    // Half of the cases keep to heights that Stwo's SIMD backend can prove.
    let shortest = *pick(rng, &[1, tallest.min(4)]);
    for _ in 1..rng.gen_range(profile.tables.clone()) {
        let repeated = *pick(rng, &log_heights);
        log_heights.push(if rng.gen_bool(0.3) {
            repeated
        } else {
            rng.gen_range(shortest..=tallest)
        });
    }
    for &log_rows in &log_heights {
        let takes_columns = profile.long_tuple.is_some() || rng.gen_bool(0.9);
        tables.push(draft.table(rng, log_rows, takes_columns));
    }
    let n_links = *pick(rng, profile.links);
    draft.link(rng, &mut tables, n_links);
    if let Some(length) = profile.long_tuple {
        add_long_lookups(rng, &mut tables[0], length);
    }
    for table in &mut tables {
        if table.takes_columns && rng.gen_bool(profile.wide_share) {
            widen(rng, table);
        }
    }

    let mut tables: Vec<_> = tables.into_iter().map(|table| (table, true)).collect();
    if rng.gen_bool(0.2) {
        // An absent table still shapes the digest, the bus numbers and the public values.
        let log_rows = *pick(rng, &log_heights);
        let mut absent = [draft.table(rng, log_rows, true)];
        draft.link(rng, &mut absent, 1);
        tables.extend(absent.map(|table| (table, false)));
    }
    tables.shuffle(rng);
    Case { folder: draft.finish(rng, tables), settings: profile.random_settings(rng, tallest) }
}

/// Brings the width to, or next to, a whole number of hash blocks.
fn widen(rng: &mut Rng, table: &mut TableDraft) {
    let width = *pick(rng, &[15, 16, 16, 17, 31, 32, 32, 33, 49]);
    while table.columns.len() < width {
        if table.constraints.is_empty() || rng.gen_bool(0.5) {
            table.add_unread_column(random_column(rng, table.rows));
        } else {
            add_constraint(rng, table);
        }
    }
}

/// What the tables of one AIR share.
struct AirDraft {
    folder: Folder,
    public: Vec<(String, M31)>,
    buses: Vec<Bus>,
    /// The group that tables of each height may share, with its columns.
    shared_fixed: BTreeMap<usize, (Value, Vec<(String, Column)>)>,
    /// Without fixed columns and selectors, tree 0 is empty.
    has_fixed_tree: bool,
    n_tables: usize,
}

impl AirDraft {
    fn new(rng: &mut Rng) -> Self {
        let n_public = *pick(rng, &[0, 1, 2, 4]);
        Self {
            folder: Folder::default(),
            public: (0..n_public).map(|index| (format!("p{index}"), random_value(rng))).collect(),
            buses: Vec::new(),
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
        let mut table = TableDraft::new(rng, name, log_rows, takes_columns, has_selectors);
        table.public = self.public.iter().filter(|_| rng.gen_bool(0.6)).cloned().collect();
        table.public.shuffle(rng);

        if self.has_fixed_tree && rng.gen_bool(0.35) {
            let (group, columns) =
                write_fixed_group(rng, &format!("f{number}"), table.rows, &mut self.folder);
            table.add_fixed(group, &columns);
        }
        let share = if self.shared_fixed.contains_key(&table.rows) { 0.8 } else { 0.25 };
        if self.has_fixed_tree && rng.gen_bool(share) {
            let (group, columns) = self.shared_fixed.entry(table.rows).or_insert_with(|| {
                let id = format!("s{log_rows}");
                let (mut group, columns) =
                    write_fixed_group(rng, &id, table.rows, &mut self.folder);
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
        table
    }

    /// Adds up to `n_links` pairs of lookups that cancel.
    fn link(&mut self, rng: &mut Rng, tables: &mut [TableDraft], n_links: usize) {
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
            connect(rng, tables, from, to, bus);
        }
    }

    /// Takes each table with whether it is present.
    fn finish(mut self, rng: &mut Rng, tables: Vec<(TableDraft, bool)>) -> Folder {
        let mut air = json!({"gyre_air": 1});
        if rng.gen_bool(0.5) {
            air["protocol"] = "circle".into();
        }
        let mut numbers = vec![0, 1, 2, 7, (1 << 30) - 1];
        numbers.shuffle(rng);
        let lookups = || tables.iter().flat_map(|(table, _)| &table.lookups);
        let used = self.buses.iter().filter(|bus| lookups().any(|lookup| lookup.bus == bus.name));
        let numbered = used.filter(|_| rng.gen_bool(0.3)).zip(numbers);
        let numbered: Map<_, _> =
            numbered.map(|(bus, number)| (bus.name.clone(), json!(number))).collect();
        if !numbered.is_empty() {
            air["buses"] = numbered.into();
        }

        let public = tables.iter().flat_map(|(table, _)| &table.public);
        let public: Map<_, _> =
            public.map(|(name, value)| (name.clone(), json!(value.0))).collect();
        if !public.is_empty() {
            self.folder.add("traces/public.json", json_file(&public.into()));
        }
        let write = |(table, is_present)| write_table(rng, table, is_present, &mut self.folder);
        air["tables"] = tables.into_iter().map(write).collect();
        self.folder.add("air.json", json_file(&air));
        self.folder
    }
}

fn json_file(value: &Value) -> Vec<u8> {
    format!("{value:#}\n").into_bytes()
}
