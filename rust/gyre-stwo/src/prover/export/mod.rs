//! Writes components and their columns as the AIR file and traces that the program reads.

mod buses;
mod expressions;

use std::collections::BTreeSet;
use std::path::Path;

use gyre_sys::export::{write_file, write_trace};
use gyre_sys::{Error, Result};
use serde_json::{Value, json};
use stwo::core::fields::m31::{M31, P};
use stwo::core::utils::{bit_reverse_index, coset_index_to_circle_domain_index};
use stwo_constraint_framework::{ORIGINAL_TRACE_IDX, PREPROCESSED_TRACE_IDX};

use super::capture::Captured;
use super::columns::{Evaluation, require_canonic_domains};
use super::component::ComponentProver;
use buses::Buses;
use expressions::{Expressions, column_name};

/// Writes `air.json`, `fixed/` and `traces/` in `folder`, for `gyre check` and `gyre prove`. The
/// two lists of columns are those of trees 0 and 1.
///
/// Each component becomes a table, and each relation a bus. Claimed sums are not read, and the
/// relations may be `dummy()`. What an AIR file cannot hold is refused by name, before anything is
/// written.
pub fn export(
    folder: impl AsRef<Path>,
    components: &[&dyn ComponentProver],
    preprocessed: &[Evaluation],
    trace: &[Evaluation],
) -> Result<()> {
    let folder = folder.as_ref();
    require_canonic_domains(preprocessed, 0)?;
    require_canonic_domains(trace, 0)?;
    let mut buses = Buses::default();
    let mut tables = Vec::new();
    for (index, component) in components.iter().enumerate() {
        let captured = component.capture()?;
        let table = Table::new(index, &captured, [preprocessed, trace], &mut buses);
        tables.push(table.map_err(|cause| {
            let name = captured.name;
            Error::invalid_input(format!("component {index} ({name}) cannot be exported: {cause}"))
        })?);
    }

    let fixed: BTreeSet<usize> = tables.iter().flat_map(|table| table.fixed.clone()).collect();
    for index in fixed {
        write_columns(&folder.join("fixed"), &fixed_name(index), &[&preprocessed[index]])?;
    }
    let traces = folder.join("traces");
    std::fs::create_dir_all(&traces)
        .map_err(|cause| Error::invalid_input(format!("{}: {cause}", traces.display())))?;
    for table in tables.iter().filter(|table| !table.columns.is_empty()) {
        write_columns(&traces, &table.name, &table.columns)?;
    }
    let mut entries: Vec<_> = tables.into_iter().map(|table| table.entry).collect();
    buses.pad_tuples(&mut entries);
    let air = json!({"gyre_air": 1, "protocol": "circle", "secret": false, "tables": entries});
    write_file(&folder.join("air.json"), format!("{air:#}\n").as_bytes())
}

struct Table<'a> {
    name: String,
    entry: Value,
    /// Indices into the preprocessed tree.
    fixed: BTreeSet<usize>,
    columns: Vec<&'a Evaluation>,
}

impl<'a> Table<'a> {
    fn new(
        index: usize,
        captured: &Captured,
        trees: [&'a [Evaluation]; 2],
        buses: &mut Buses,
    ) -> Result<Self, String> {
        let logup_columns =
            captured.first_logup_column..captured.first_logup_column + 4 * captured.batches.len();
        let (mut fixed, mut columns, mut names) = (BTreeSet::new(), Vec::new(), Vec::new());
        for (position, column) in captured.columns.iter().enumerate() {
            let (tree, index) = (column.tree, column.index);
            if logup_columns.contains(&position) {
                continue;
            }
            if tree > ORIGINAL_TRACE_IDX {
                return Err(format!("it has columns of its own in tree {tree}"));
            }
            let values = trees[tree].get(index);
            let values = values
                .filter(|values| values.domain.log_size() == captured.log_rows)
                .ok_or(format!("column {index} of tree {tree} is missing or of another height"))?;
            if tree == PREPROCESSED_TRACE_IDX {
                fixed.insert(index);
            } else {
                columns.push(values);
                names.push(column_name(column));
            }
        }

        let mut expressions = Expressions::new(captured);
        let mut constraints = Vec::new();
        let logup_constraints = captured.first_logup_constraint
            ..captured.first_logup_constraint + captured.batches.len();
        for (index, &node) in captured.constraints.iter().enumerate() {
            if !logup_constraints.contains(&index) {
                let text = expressions.text(node);
                constraints.push(text.map_err(|cause| format!("constraint {index} {cause}"))?);
            }
        }
        let mut lookups = Vec::new();
        for (index, lookup) in captured.lookups.iter().enumerate() {
            let entry = buses.entry(captured, lookup, &mut expressions);
            lookups.push(entry.map_err(|cause| format!("lookup {index} {cause}"))?);
        }
        let groups = fixed.iter().map(|&index| {
            let name = fixed_name(index);
            json!({"id": name, "file": format!("fixed/{name}.npy"), "columns": [name]})
        });
        let name = format!("{}-{index}", short_name(captured.name));
        let entry = json!({
            "name": name,
            "rows": 1u32 << captured.log_rows,
            "fixed": groups.collect::<Vec<_>>(),
            "columns": names,
            "let": expressions.into_lets(),
            "constraints": constraints,
            "lookups": lookups,
        });
        Ok(Self { name, entry, fixed, columns })
    }
}

fn fixed_name(index: usize) -> String {
    format!("p{index}")
}

/// A type's name without its path and arguments, in the letters that an AIR file allows.
fn short_name(type_name: &str) -> String {
    let path = type_name.split('<').next().unwrap_or(type_name);
    let name = path.rsplit("::").next().unwrap_or(path);
    name.chars().take(200).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

fn write_columns(folder: &Path, name: &str, columns: &[&Evaluation]) -> Result<()> {
    let log_rows = columns[0].domain.log_size();
    write_trace(folder, name, 1 << log_rows, columns.len(), |row, column| {
        let stored = bit_reverse_index(coset_index_to_circle_domain_index(row, log_rows), log_rows);
        match columns[column].values.as_slice()[stored] {
            M31(P) => 0,
            M31(value) => value,
        }
    })
}
