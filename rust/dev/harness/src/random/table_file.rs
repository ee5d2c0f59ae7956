//! Turns a finished draft into its entry of the AIR file and its trace file.

use rand::Rng as _;
use rand::seq::SliceRandom;
use serde_json::{Map, Value, json};

use super::lookups::lookups_json;
use super::table::TableDraft;
use super::term::Term;
use super::{Dialect, Rng};
use crate::io::{Column, Folder, csv, npy};

/// Above this height a CSV file only costs time.
const MAX_CSV_ROWS: usize = 256;

pub fn write_table(
    rng: &mut Rng,
    mut table: TableDraft,
    is_present: bool,
    folder: &mut Folder,
) -> Value {
    table.columns.shuffle(rng);
    table.lets.shuffle(rng);
    let names: Vec<&String> = table.columns.iter().map(|(name, _)| name).collect();
    let mut entry = json!({"name": table.name, "columns": names});

    if !is_present || (!names.is_empty() && rng.gen_bool(0.15)) {
        entry["optional"] = true.into();
    }
    let needs_height = names.is_empty() && table.fixed_groups.is_empty();
    if needs_height || rng.gen_bool(0.3) {
        entry["rows"] = table.rows.into();
    } else if rng.gen_bool(0.3) {
        entry["max_rows"] = (table.rows << rng.gen_range(0..3u32)).into();
    }
    let cached = cached_groups(rng, table.dialect, &names);
    if !cached.is_empty() {
        entry["cached"] = json!(cached);
    }
    match table.fixed_groups.as_slice() {
        [] => {}
        [group] if rng.gen_bool(0.5) => entry["fixed"] = group.clone(),
        groups => entry["fixed"] = groups.into(),
    }
    if !table.lets.is_empty() {
        let lets = table.lets.iter().map(|(name, term)| (name.clone(), term.to_json()));
        entry["let"] = lets.collect::<Map<_, _>>().into();
    }
    let lists = [
        ("public", table.public.iter().map(|(name, _)| json!(name)).collect()),
        ("constraints", table.constraints.iter().map(Term::to_json).collect()),
        ("lookups", lookups_json(rng, table.dialect, table.lookups)),
    ];
    for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        entry[key] = list.into();
    }

    if is_present && !names.is_empty() {
        write_columns(rng, &format!("traces/{}", table.name), &table.columns, None, folder);
    }
    entry
}

fn cached_groups<'a>(
    rng: &mut Rng,
    dialect: Dialect,
    names: &[&'a String],
) -> Vec<Vec<&'a String>> {
    if dialect.is_circle() {
        // Here the groups reach only the AIR's digest, so one pattern is enough.
        let has_groups = names.len() >= 3 && rng.gen_bool(0.2);
        return if has_groups {
            vec![vec![names[2], names[0]], vec![names[1]]]
        } else {
            Vec::new()
        };
    }
    let mut common = names.to_vec();
    common.shuffle(rng);
    let mut groups = Vec::new();
    while common.len() > 1 && rng.gen_bool(0.3) {
        groups.push(common.split_off(rng.gen_range(1..common.len() as u32) as usize));
    }
    groups
}

/// New fixed columns, with the group that names them.
pub fn write_fixed_group(
    rng: &mut Rng,
    dialect: Dialect,
    stem: &str,
    rows: usize,
    folder: &mut Folder,
) -> (Value, Vec<(String, Column)>) {
    let columns: Vec<_> = (0..rng.gen_range(1..=3))
        .map(|index| (format!("{stem}_{index}"), dialect.column(rng, rows)))
        .collect();
    let spare = rng.gen_bool(0.3).then(|| ("spare".to_owned(), dialect.column(rng, rows)));
    let file = write_columns(rng, stem, &columns, spare, folder);
    let names: Vec<&String> = columns.iter().map(|(name, _)| name).collect();
    (json!({"file": file, "columns": names}), columns)
}

/// Writes `stem`.csv or `stem`.npy and returns its name. Only a CSV file can hold `spare` too.
fn write_columns(
    rng: &mut Rng,
    stem: &str,
    columns: &[(String, Column)],
    spare: Option<(String, Column)>,
    folder: &mut Folder,
) -> String {
    let (kind, bytes) = if columns[0].1.len() <= MAX_CSV_ROWS && rng.gen_bool(0.5) {
        let mut shuffled: Vec<_> = columns.iter().cloned().chain(spare).collect();
        shuffled.shuffle(rng);
        ("csv", csv::format(&shuffled))
    } else {
        ("npy", npy::format(columns, rng.gen_bool(0.3)))
    };
    let file = format!("{stem}.{kind}");
    folder.add(&file, bytes);
    file
}
