//! An AIR with its fixed columns, traces and public values.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use stwo::core::fields::m31::M31;

use super::{Column, csv, npy, residue};
use crate::air::{Air, Read, Source, Table};

pub struct Instance {
    pub air: Air,
    /// One for each of the AIR's tables; `None` if it is absent.
    pub tables: Vec<Option<TableValues>>,
    pub public: BTreeMap<String, M31>,
}

pub struct TableValues {
    pub log_rows: u32,
    columns: Vec<Column>,
    fixed: Vec<Column>,
}

impl Instance {
    /// Reads `air.json` and `traces/` in `folder`.
    pub fn load(folder: &Path) -> Result<Self> {
        let air = Air::load(&folder.join("air.json"))?;
        let tables = air.tables.iter().map(|table| {
            TableValues::load(table, folder).with_context(|| format!("table `{}`", table.name))
        });
        let tables = tables.collect::<Result<_>>()?;
        let mut public = BTreeMap::new();
        let names = air.public_names();
        if !names.is_empty() {
            let text = fs::read(folder.join("traces/public.json")).context("public.json")?;
            let numbers: BTreeMap<String, i64> = serde_json::from_slice(&text)?;
            for name in names {
                let number = numbers.get(name).with_context(|| format!("no value for `{name}`"))?;
                public.insert(name.to_owned(), residue((*number).into())?);
            }
        }
        Ok(Self { air, tables, public })
    }
}

impl TableValues {
    fn load(table: &Table, folder: &Path) -> Result<Option<Self>> {
        let paths = ["npy", "csv"].map(|kind| folder.join(format!("traces/{}.{kind}", table.name)));
        let columns = match paths.iter().find(|path| path.exists()) {
            Some(path) => read_columns(path, &table.columns)?,
            None if table.optional => return Ok(None),
            None => {
                ensure!(table.columns.is_empty(), "no trace");
                Vec::new()
            }
        };
        let mut fixed = Vec::new();
        for group in &table.fixed {
            fixed.extend(read_columns(&folder.join(&group.file), &group.columns)?);
        }
        let stated = table.rows.map(|rows| rows as usize);
        let mut heights = columns.iter().chain(&fixed).map(Vec::len).chain(stated);
        let rows = heights.next().context("nothing gives the height")?;
        ensure!(heights.all(|other| other == rows), "the heights disagree");
        ensure!(rows >= 2 && rows.is_power_of_two(), "{rows} rows");
        Ok(Some(Self { log_rows: rows.ilog2(), columns, fixed }))
    }

    pub fn rows(&self) -> usize {
        1 << self.log_rows
    }

    pub fn at(&self, read: Read, row: usize) -> M31 {
        let row = row.wrapping_add_signed(read.offset as isize) % self.rows();
        match read.source {
            Source::Column(index) => self.columns[index][row],
            Source::Fixed(index) => self.fixed[index][row],
            Source::First => M31((row == 0).into()),
            Source::Last => M31((row == self.rows() - 1).into()),
        }
    }

    pub fn column(&self, read: Read) -> Column {
        (0..self.rows()).map(|row| self.at(read, row)).collect()
    }
}

fn read_columns(path: &Path, names: &[String]) -> Result<Vec<Column>> {
    let place = || path.display().to_string();
    let bytes = fs::read(path).with_context(place)?;
    if path.extension().is_some_and(|kind| kind == "npy") {
        npy::parse(&bytes, names.len())
    } else {
        csv::parse(str::from_utf8(&bytes)?, names)
    }
    .with_context(place)
}
