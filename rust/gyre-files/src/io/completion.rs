//! Computes traces as `docs/reference/computed.md` says, one cell at a time.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};

use super::{Column, Instance, TableValues};
use crate::Field;
use crate::air::{BareRow, Computed, Expression, Operation, Reader, Table, Token};

/// Columns by `owner.column`, and an owner's first by its own name.
pub type Sources = HashMap<String, Column>;

/// Is shown each operation of a computed column, word or public value, with its row.
pub type Watcher<'a> = &'a dyn Fn(usize, &Operation);

pub(super) const UNWATCHED: Watcher = &|_, _| {};

impl Reader for Sources {
    fn name(&self, name: &str, offset: i32) -> Result<u64> {
        BareRow(0, 0).name(name, offset)
    }

    fn source(&self, name: &str) -> Result<&[u32]> {
        Ok(self.get(name).map_or(&[], Vec::as_slice))
    }
}

struct Sheet<'a> {
    table: &'a Table,
    values: &'a TableValues,
    public: &'a BTreeMap<String, u32>,
    sources: &'a Sources,
    field: Field,
    watcher: Watcher<'a>,
    known: RefCell<HashMap<(String, usize), u64>>,
}

struct Row<'a>(&'a Sheet<'a>, usize);

impl Reader for Row<'_> {
    fn name(&self, name: &str, offset: i32) -> Result<u64> {
        let row = Row(self.0, self.1.wrapping_add_signed(offset as isize) % self.0.values.rows());
        let key = (name.to_owned(), row.1);
        if let Some(&value) = self.0.known.borrow().get(&key) {
            return Ok(value);
        }
        let value = row.find(name)?;
        self.0.known.borrow_mut().insert(key, value);
        Ok(value)
    }

    fn source(&self, name: &str) -> Result<&[u32]> {
        self.0.sources.source(name)
    }

    fn watch(&self, operation: &Operation) {
        (self.0.watcher)(self.1, operation);
    }
}

impl Row<'_> {
    fn find(&self, name: &str) -> Result<u64> {
        let (&Sheet { table, values, public, field, .. }, row) = (self.0, self.1);
        let column = table.columns.iter().position(|own| own == name);
        let first_intermediate = table.columns.len() - table.intermediates.len();
        let fixed = || table.fixed_columns().position(|(_, own)| own == name);
        let formula = table.computed.iter().chain(&table.words).find(|own| own.0 == name);
        Ok(if let Some(cells) = column.and_then(|index| values.columns.get(index)) {
            cells[row].into()
        } else if let Some((_, computed)) = formula {
            let value = match computed {
                Computed::Recurrence { then, .. } if self.run_start() < row => {
                    self.find_earlier_in_run(name)?;
                    then
                }
                Computed::Recurrence { start: formula, .. } | Computed::Plain(formula) => formula,
            }
            .evaluate(field, self)?;
            column.map_or(value, |_| field.reduce(value).into())
        } else if let Some(index) = column {
            let part = index.checked_sub(first_intermediate);
            part.map_or(Ok(0), |part| self.evaluate(&table.intermediates[part]))?.into()
        } else if let Some(expression) = table.lets.get(name) {
            self.evaluate(expression)?.into()
        } else if let Some(index) = fixed() {
            values.fixed[index][row].into()
        } else if table.public.iter().any(|own| own == name) {
            (*public.get(name).with_context(|| format!("no value for `{name}`"))?).into()
        } else {
            match name {
                "first" => (row == 0).into(),
                "last" => (row + 1 == values.rows()).into(),
                _ => BareRow(row, values.rows()).name(name, 0)?,
            }
        })
    }

    fn run_start(&self) -> usize {
        self.0.table.run.map_or(0, |run| self.1 - self.1 % run)
    }

    /// Works downwards, since following `prev` up a long run would overflow the stack.
    fn find_earlier_in_run(&self, name: &str) -> Result<()> {
        let is_known = |&row: &usize| self.0.known.borrow().contains_key(&(name.to_owned(), row));
        let start = self.run_start();
        let first_unknown = (start..self.1).rfind(is_known).map_or(start, |row| row + 1);
        (first_unknown..self.1).try_for_each(|row| Row(self.0, row).name(name, 0).map(drop))
    }

    fn evaluate(&self, expression: &Expression) -> Result<u32> {
        let (field, mut stack) = (self.0.field, Vec::new());
        for token in &expression.0 {
            let mut pop = || stack.pop().expect("the parser emits operands first");
            let value = match token {
                Token::Integer(value) => field.reduce(*value),
                Token::Name { name, offset } => field.reduce(self.name(name, *offset)?),
                Token::Add => field.sum(pop(), pop()),
                Token::Subtract => field.sum(field.difference(0, pop()), pop()),
                Token::Multiply => field.product(pop(), pop()),
                Token::Negate => field.difference(0, pop()),
                Token::Power(exponent) => field.power(pop(), *exponent),
            };
            stack.push(value);
        }
        Ok(stack[0])
    }
}

impl Instance {
    fn sheet<'a>(
        &'a self,
        index: usize,
        sources: &'a Sources,
        watcher: Watcher<'a>,
    ) -> Option<Sheet<'a>> {
        let (table, values) = (&self.air.tables[index], self.tables[index].as_ref()?);
        let (public, field) = (&self.public, self.field);
        Some(Sheet { table, values, public, sources, field, watcher, known: RefCell::default() })
    }

    /// Adds the columns and the public values that are missing. Uses start at zero.
    pub(super) fn compute(&mut self, sources: &Sources, watcher: Watcher) -> Result<()> {
        for index in 0..self.tables.len() {
            let Some(sheet) = self.sheet(index, sources, watcher) else { continue };
            let (field, last) = (sheet.field, sheet.values.rows() - 1);
            let names = &sheet.table.columns[sheet.values.columns.len()..];
            let mut columns = vec![Column::new(); names.len()];
            for row in 0..=last {
                for (column, name) in columns.iter_mut().zip(names) {
                    column.push(field.reduce(Row(&sheet, row).name(name, 0)?));
                }
            }
            let mut public = Vec::new();
            for (name, formula) in &sheet.table.computed_public {
                public.push((
                    name.clone(),
                    field.reduce(formula.evaluate(field, &Row(&sheet, last))?),
                ));
            }
            for (name, value) in public {
                self.public.entry(name).or_insert(value);
            }
            self.tables[index].as_mut().expect("it has a sheet").columns.extend(columns);
        }
        Ok(())
    }

    pub(super) fn count_uses(&mut self) -> Result<()> {
        let lookups = self.air.tables.iter().flat_map(|table| &table.lookups);
        if lookups.into_iter().all(|lookup| lookup.uses.is_none()) {
            return Ok(());
        }
        let (mut offers, mut uses, sources) = (HashMap::new(), Vec::new(), Sources::new());
        for index in 0..self.tables.len() {
            let Some(sheet) = self.sheet(index, &sources, UNWATCHED) else { continue };
            for lookup in &sheet.table.lookups {
                for row in (0..sheet.values.rows()).map(|row| Row(&sheet, row)) {
                    let values = lookup.values.iter().map(|value| row.evaluate(value));
                    let tuple = (lookup.bus_number, values.collect::<Result<Vec<_>>>()?);
                    match lookup.uses {
                        Some(column) => _ = offers.entry(tuple).or_insert((index, column, row.1)),
                        None => uses.push((tuple, row.evaluate(&lookup.count)?)),
                    }
                }
            }
        }
        for (tuple, count) in uses {
            let Some(&(index, column, row)) = offers.get(&tuple) else { continue };
            let cell = &mut self.tables[index].as_mut().expect("it offers").columns[column][row];
            *cell = self.field.sum(*cell, count);
        }
        Ok(())
    }

    /// Lowers the AIR, as [`Air::lower`](crate::air::Air::lower) does, and its traces with it.
    pub fn lower(&mut self, limit: u32, value_limit: u32) -> Result<()> {
        self.air.lower(limit, value_limit)?;
        // Those have their values, and their formulas may read lets that are gone.
        self.air.tables.iter_mut().for_each(|table| table.computed_public.clear());
        self.compute(&Sources::new(), UNWATCHED)
    }
}
