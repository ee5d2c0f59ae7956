//! An AIR with its fixed columns, traces and public values.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::completion::{Sources, UNWATCHED, Watcher};
use super::{Column, Folder, csv, json_file, npy};
use crate::air::{Air, BareRow, Read, Source, Table, members};
use crate::{Field, Protocol};

pub struct Instance {
    pub air: Air,
    /// One for each of the AIR's tables; `None` if it is absent.
    pub tables: Vec<Option<TableValues>>,
    pub public: BTreeMap<String, u32>,
    pub(super) field: Field,
}

pub struct TableValues {
    pub log_rows: u32,
    pub columns: Vec<Column>,
    pub fixed: Vec<Column>,
}

impl Instance {
    /// Reads `air.json` and `traces/` in `folder`, whichever protocol the file names.
    pub fn load(folder: &Path, protocol: Protocol) -> Result<Self> {
        Self::load_watched(folder, protocol, UNWATCHED)
    }

    pub fn load_watched(folder: &Path, protocol: Protocol, watcher: Watcher) -> Result<Self> {
        let (mut air, field) = (Air::load(&folder.join("air.json"))?, protocol.field());
        let mut sources = read_sources(&air, folder, field)?;
        let mut tables = Vec::new();
        for table in &mut air.tables {
            let values = TableValues::load(table, folder, protocol, &sources)
                .with_context(|| format!("table `{}`", table.name))?;
            for ((_, name), column) in
                values.iter().flat_map(|own| table.fixed_columns().zip(&own.fixed))
            {
                sources.insert(format!("{}.{name}", table.name), column.clone());
            }
            tables.push(values);
        }
        let mut public = BTreeMap::new();
        let path = folder.join("traces/public.json");
        if !air.public_names().is_empty() && path.exists() {
            let file: Value = serde_json::from_slice(&fs::read(path)?)?;
            for (name, number) in members::<_, i64, Vec<_>>(file)? {
                public.insert(name, field.residue(number.into())?);
            }
        }
        let mut instance = Self { air, tables, public, field };
        instance.compute(&sources, watcher)?;
        for name in instance.air.public_names() {
            ensure!(instance.public.contains_key(name), "no value for `{name}`");
        }
        instance.count_uses()?;
        if protocol == Protocol::Circle {
            instance.lower(3, 2)?;
        }
        Ok(instance)
    }

    /// The values of a table's `public` list.
    pub fn public_of(&self, table: &Table) -> Vec<u32> {
        table.public.iter().map(|name| self.public[name]).collect()
    }

    /// What belongs in `traces/`.
    pub fn trace_files(&self) -> Folder {
        let mut folder = Folder::default();
        for (table, values) in self.air.tables.iter().zip(&self.tables) {
            if let Some(values) = values.as_ref().filter(|_| !table.columns.is_empty()) {
                let named: Vec<_> =
                    table.columns.iter().cloned().zip(values.columns.iter().cloned()).collect();
                folder.add(format!("{}.npy", table.name), npy::format(&named, true));
            }
        }
        if !self.public.is_empty() {
            folder.add("public.json", json_file(&json!(self.public)));
        }
        folder
    }
}

impl TableValues {
    fn load(
        table: &mut Table,
        folder: &Path,
        protocol: Protocol,
        sources: &Sources,
    ) -> Result<Option<Self>> {
        let field = protocol.field();
        let supplied = table.columns[..table.n_supplied].iter();
        let supplied = supplied.map(|name| sources.get(&format!("{}.{name}", table.name)).cloned());
        let Some(mut columns) = supplied.collect::<Option<Vec<_>>>() else {
            ensure!(table.optional, "no trace");
            return Ok(None);
        };
        let file = table.fixed.iter().find(|group| group.cycles.is_empty());
        let file = file.map(|own| read_columns(&folder.join(&own.file), &own.columns, field));
        let stated =
            table.rows.map(|rows| rows as usize).or(file.transpose()?.map(|own| own[0].len()));
        let least = table.least_rows.as_ref().map_or(Ok(0), |own| own.evaluate(field, sources))?;
        let given = columns.first().map_or(0, Vec::len);
        let rows = if given > 0 && table.padding.is_empty() {
            given
        } else {
            stated.unwrap_or(given.max(least as usize).max(2).next_power_of_two())
        };
        for (name, formula) in &table.padding {
            let index =
                table.columns.iter().position(|own| own == name).context("no such column")?;
            for row in given..rows {
                columns[index].push(field.reduce(formula.evaluate(field, &BareRow(row, rows))?));
            }
        }
        table.height = Some(rows);
        table.n_padded = if table.padding.is_empty() { 0 } else { rows.saturating_sub(given) };
        let fixed = Self::read_fixed(table, folder, field)?;
        let mut heights = columns.iter().chain(&fixed).map(Vec::len).chain(stated);
        ensure!(heights.all(|other| other == rows), "the heights disagree");
        ensure!(rows >= 1 << protocol.min_log_rows() && rows.is_power_of_two(), "{rows} rows");
        Ok(Some(Self { log_rows: rows.ilog2(), columns, fixed }))
    }

    /// The fixed columns of all groups. An absent table has them too.
    pub fn read_fixed(table: &Table, folder: &Path, field: Field) -> Result<Vec<Column>> {
        let rows = table.height.or(table.rows.map(|rows| rows as usize)).unwrap_or(1);
        Self::read_fixed_at(table, folder, field, rows)
    }

    /// The same, with this many rows for those that have formulas.
    pub fn read_fixed_at(
        table: &Table,
        folder: &Path,
        field: Field,
        rows: usize,
    ) -> Result<Vec<Column>> {
        let mut fixed = Vec::new();
        for group in &table.fixed {
            if group.cycles.is_empty() {
                fixed.extend(read_columns(&folder.join(&group.file), &group.columns, field)?);
            }
            for cycle in &group.cycles {
                let cells = (0..rows).zip(cycle.iter().cycle());
                let cells = cells
                    .map(|(row, own)| Ok(field.reduce(own.evaluate(field, &BareRow(row, rows))?)));
                fixed.push(cells.collect::<Result<_>>()?);
            }
        }
        Ok(fixed)
    }

    pub fn rows(&self) -> usize {
        1 << self.log_rows
    }

    pub fn at(&self, read: Read, row: usize) -> u32 {
        let row = row.wrapping_add_signed(read.offset as isize) % self.rows();
        match read.source {
            Source::Column(index) => self.columns[index][row],
            Source::Fixed(index) => self.fixed[index][row],
            Source::First => (row == 0).into(),
            Source::Last => (row == self.rows() - 1).into(),
        }
    }

    pub fn column(&self, read: Read) -> Column {
        (0..self.rows()).map(|row| self.at(read, row)).collect()
    }
}

/// The files of the tables and the inputs.
fn read_sources(air: &Air, folder: &Path, field: Field) -> Result<Sources> {
    let tables = air.tables.iter().map(|table| (&table.name, &table.columns[..table.n_supplied]));
    let inputs = air.inputs.iter().map(|input| (&input.name, &input.columns[..]));
    let mut sources = Sources::new();
    for (owner, names) in tables.chain(inputs).filter(|(_, names)| !names.is_empty()) {
        let paths = ["npy", "csv"].map(|kind| folder.join(format!("traces/{owner}.{kind}")));
        let Some(path) = paths.iter().find(|path| path.exists()) else { continue };
        let columns = read_columns(path, names, field)?;
        sources.insert(owner.clone(), columns[0].clone());
        sources.extend(names.iter().map(|name| format!("{owner}.{name}")).zip(columns));
    }
    for name in air.inputs.iter().filter(|input| input.bytes).map(|input| &input.name) {
        let bytes = fs::read(folder.join(format!("traces/{name}.bytes"))).context(name.clone())?;
        let column = Column::from_iter(bytes.into_iter().map(u32::from));
        sources.extend([(format!("{name}.byte"), column.clone()), (name.clone(), column)]);
    }
    Ok(sources)
}

fn read_columns(path: &Path, names: &[String], field: Field) -> Result<Vec<Column>> {
    let place = || path.display().to_string();
    let bytes = fs::read(path).with_context(place)?;
    if path.extension().is_some_and(|kind| kind == "npy") {
        npy::parse(&bytes, names.len(), field)
    } else {
        csv::parse(str::from_utf8(&bytes)?, names, field)
    }
    .with_context(place)
}
