//! Turns a finished draft into its entry of the AIR file and its trace file.

use rand::Rng as _;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use super::arrays::{declarations, members};
use super::lookups::lookups_json;
use super::table::TableDraft;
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
    if !table.has_column_array {
        table.columns.shuffle(rng);
    }
    table.lets.shuffle(rng);
    let names: Vec<&String> = table.columns.iter().map(|(name, _)| name).collect();
    let mut entry = json!({"name": table.name, "columns": declarations(names.iter().copied())});

    let has_rows = table.columns.first().is_some_and(|(_, values)| !values.is_empty());
    if !is_present || (has_rows && rng.gen_bool(0.15)) {
        entry["optional"] = true.into();
    }
    // A key holds an absent table's fixed columns too.
    let needs_height =
        if is_present { table.height.must_be_stated(&table) } else { table.has_fixed_formulas() };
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
        entry["let"] = members(lets);
    }
    if !table.periodic.is_empty() {
        entry["periodic"] = table.periodic.into_iter().collect();
    }
    table.height.write(&mut entry);
    table.recipe.write(&mut entry);
    let constraints = table.constraints.iter().enumerate().map(|(index, constraint)| {
        if table.dialect.computes_with_chance(rng, 0.3) {
            json!({"name": format!("rule {index} of a table"), "zero": constraint.to_json()})
        } else {
            constraint.to_json()
        }
    });
    let lists = [
        ("public", declarations(table.public.iter().map(|(name, _)| name))),
        ("constraints", constraints.collect()),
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
    let columns = random_columns(rng, dialect, stem, rows);
    let spare = rng.gen_bool(0.3).then(|| ("spare".to_owned(), dialect.column(rng, rows)));
    let file = write_columns(rng, stem, &columns, spare, folder);
    let names = declarations(columns.iter().map(|(name, _)| name));
    (json!({"file": file, "columns": names}), columns)
}

/// One to three columns, named after `stem`.
pub fn random_columns(
    rng: &mut Rng,
    dialect: Dialect,
    stem: &str,
    rows: usize,
) -> Vec<(String, Column)> {
    let is_array = dialect.computes_with_chance(rng, 0.3);
    let name =
        |index| if is_array { format!("{stem}[{index}]") } else { format!("{stem}_{index}") };
    (0..rng.gen_range(1..=3)).map(|index| (name(index), dialect.column(rng, rows))).collect()
}

/// Writes `stem`.csv or `stem`.npy and returns its name. Only a CSV file can hold `spare` too.
pub fn write_columns(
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
