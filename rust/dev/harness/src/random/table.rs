//! A table under construction, and random expressions over it.

use std::mem;

use rand::Rng as _;
use serde_json::Value;

use super::arrays::next_element;
use super::height::Height;
use super::lookups::LookupDraft;
use super::recipe::Recipe;
use super::term::{Term, rotated};
use super::{Dialect, Rng, pick};
use crate::io::Column;

pub struct TableDraft {
    pub dialect: Dialect,
    pub name: String,
    pub rows: usize,
    /// False for a table that is to stay without columns.
    pub takes_columns: bool,
    pub columns: Vec<(String, Column)>,
    pub fixed_groups: Vec<Value>,
    pub public: Vec<(String, u32)>,
    pub lets: Vec<(String, Term)>,
    pub constraints: Vec<Term>,
    pub lookups: Vec<LookupDraft>,
    /// The names in `fixed_groups`.
    pub fixed_names: Vec<String>,
    pub periodic: Vec<(String, Value)>,
    pub height: Height,
    pub recipe: Recipe,
    /// Whether `columns` are the elements of one array.
    pub has_column_array: bool,
    /// The columns and fixed columns that random expressions draw on.
    readable: Vec<(String, Column)>,
    offsets: Vec<i32>,
    has_selectors: bool,
}

impl TableDraft {
    pub fn new(
        rng: &mut Rng,
        dialect: Dialect,
        name: String,
        log_rows: u32,
        takes_columns: bool,
        has_selectors: bool,
    ) -> Self {
        let rows = 1 << log_rows;
        Self {
            dialect,
            name,
            rows: rows as usize,
            takes_columns,
            columns: Vec::new(),
            fixed_groups: Vec::new(),
            public: Vec::new(),
            lets: Vec::new(),
            constraints: Vec::new(),
            lookups: Vec::new(),
            fixed_names: Vec::new(),
            periodic: Vec::new(),
            height: Height::default(),
            recipe: Recipe::default(),
            has_column_array: dialect.computes_with_chance(rng, 0.3),
            readable: Vec::new(),
            offsets: dialect.offsets(rng, rows),
            has_selectors,
        }
    }

    pub fn degree(&self) -> u32 {
        let constraints = self.constraints.iter().map(|constraint| constraint.degree);
        constraints.chain(self.lookups.iter().map(LookupDraft::degree)).fold(0, u32::max)
    }

    pub fn integer(&self, value: u64) -> Term {
        Term::integer(self.dialect.field(), value, self.rows)
    }

    /// A name whose values only the oracle works out. A term that holds it has only its text and
    /// its degree right.
    pub fn unknown(&self, name: &str, degree: u32) -> Term {
        Term::atom(self.dialect.field(), name.to_owned(), degree, vec![0; self.rows])
    }

    /// Lets random terms read a column. From then on they are as wrong as [`Self::unknown`].
    pub fn add_unknown_column(&mut self, name: &str) {
        self.readable.push((name.to_owned(), vec![0; self.rows]));
    }

    pub fn readable_names(&self) -> impl Iterator<Item = &String> {
        self.readable.iter().map(|(name, _)| name)
    }

    pub fn random_column(&self, rng: &mut Rng) -> Column {
        self.dialect.column(rng, self.rows)
    }

    pub fn add_fixed(&mut self, group: Value, columns: &[(String, Column)]) {
        self.fixed_groups.push(group);
        self.fixed_names.extend(columns.iter().map(|(name, _)| name.clone()));
        self.readable.extend_from_slice(columns);
    }

    pub fn add_periodic(&mut self, name: String, cycle: Value, values: Column) {
        self.periodic.push((name.clone(), cycle));
        self.readable.push((name, values));
    }

    pub fn has_fixed_formulas(&self) -> bool {
        let is_computed = |group: &Value| group.get("computed").is_some();
        !self.periodic.is_empty() || self.fixed_groups.iter().any(is_computed)
    }

    /// Such tables are few, and only they have room for long runs.
    pub fn is_tall(&self) -> bool {
        self.rows > 256
    }

    pub fn has_fixed_file(&self) -> bool {
        self.fixed_groups.iter().any(|group| group.get("file").is_some())
    }

    pub fn add_unread_column(&mut self, values: Column) -> (String, Column) {
        let index = self.columns.len();
        let name = if self.has_column_array { format!("c[{index}]") } else { format!("c{index}") };
        let column = (name, values);
        self.columns.push(column.clone());
        column
    }

    pub fn add_free_column(&mut self, rng: &mut Rng) {
        let column = self.add_unread_column(self.random_column(rng));
        self.readable.push(column);
    }

    /// A read of a new column, perhaps on another row, that gives `values`.
    pub fn column_equal_to(&mut self, rng: &mut Rng, values: &Column) -> Term {
        let offset = self.random_offset(rng);
        let (name, stored) = self.add_unread_column(rotated(values, -offset));
        let term = Term::column(self.dialect.field(), &name, &stored, offset);
        if rng.gen_bool(0.3) {
            self.readable.push((name, stored));
        }
        term
    }

    /// An expression of degree 1 to `max_degree` that gives `values`, thanks to a new column.
    pub fn term_equal_to(&mut self, rng: &mut Rng, values: &Column, max_degree: u32) -> Term {
        if max_degree == 1 && rng.gen_bool(0.6) {
            return self.column_equal_to(rng, values);
        }
        let noise = self.random_term(rng, max_degree);
        let field = self.dialect.field();
        let excess = noise.values.iter().zip(values).map(|(&a, &b)| field.difference(a, b));
        let excess = self.column_equal_to(rng, &excess.collect());
        noise - excess
    }

    pub fn add_let(&mut self, rng: &mut Rng) {
        let degree = rng.gen_range(0..=2).min(self.dialect.max_degree);
        let term = self.random_term(rng, degree);
        self.name_term(rng, term);
    }

    /// A read of a new let on another row.
    pub fn add_shifted_let(&mut self, rng: &mut Rng) -> Term {
        let is_circle = self.dialect.is_circle();
        let offset = if is_circle { *pick(rng, &[1, 1, -1, -1, 2, -5]) } else { 1 };
        // The let's own offsets add to that one, and its selectors must stay selectors.
        let offsets = mem::replace(&mut self.offsets, if is_circle { vec![1, -2] } else { vec![] });
        let (lets, has_selectors) = (mem::take(&mut self.lets), mem::take(&mut self.has_selectors));
        let degree = rng.gen_range(1..=2);
        let mut term = self.random_term(rng, degree);
        (self.offsets, self.lets, self.has_selectors) = (offsets, lets, has_selectors);
        if let Some(selector) = self.selector(rng)
            && matches!((selector.text.as_str(), offset), ("first", 1) | ("last", -1))
        {
            term = term + selector;
        }
        let mut name = self.name_term(rng, term.clone());
        if rng.gen_bool(0.3) {
            let alias = Term::atom(self.dialect.field(), name, term.degree, term.values.clone());
            name = self.name_term(rng, alias);
        }
        let mut read = Term::column(self.dialect.field(), &name, &term.values, offset);
        read.degree = term.degree;
        read
    }

    fn name_term(&mut self, rng: &mut Rng, term: Term) -> String {
        let name = if self.dialect.computes_with_chance(rng, 0.4) {
            next_element("lets", &self.lets)
        } else {
            // The prefixes make the order of names differ from the order of dependence.
            format!("{}{}", pick(rng, &["x", "Y", "_z", "a_"]), self.lets.len())
        };
        self.lets.push((name.clone(), term));
        name
    }

    pub fn selector(&self, rng: &mut Rng) -> Option<Term> {
        let (name, row) = *pick(rng, &[("first", 0), ("last", self.rows - 1)]);
        let values = (0..self.rows).map(|index| (index == row).into()).collect();
        self.has_selectors.then(|| Term::atom(self.dialect.field(), name.to_owned(), 1, values))
    }

    /// An expression of degree `max_degree` at most, and usually exactly that.
    pub fn random_term(&self, rng: &mut Rng, max_degree: u32) -> Term {
        let depth = rng.gen_range(0..=2);
        self.nested_term(rng, max_degree, depth)
    }

    fn nested_term(&self, rng: &mut Rng, degree: u32, depth: u32) -> Term {
        let mut lets = self.lets.iter().rev();
        if let Some((name, term)) =
            lets.find(|(_, term)| term.degree == degree && rng.gen_bool(0.2))
        {
            return Term::atom(self.dialect.field(), name.clone(), degree, term.values.clone());
        }
        if depth == 0 {
            return match degree {
                0 => self.constant(rng),
                1 => self.variable(rng),
                _ => self.variable(rng) * self.nested_term(rng, degree - 1, 0),
            };
        }
        let part = rng.gen_range(0..=degree);
        let exponent = self.dialect.exponent(rng);
        let form = rng.gen_range(0..16);
        let mut inner = |degree| self.nested_term(rng, degree, depth - 1);
        match form {
            0..=3 => inner(degree) + inner(part),
            4..=6 => inner(part) - inner(degree),
            7..=10 => inner(part) * inner(degree - part),
            11 => -inner(degree),
            12 => inner(degree).bracketed(),
            13 if degree == 0 => inner(1).pow(0),
            _ if degree == 0 => inner(0).pow(exponent),
            _ => inner(1).pow(degree),
        }
    }

    fn constant(&self, rng: &mut Rng) -> Term {
        if !self.public.is_empty() && rng.gen_bool(0.5) {
            let (name, value) = pick(rng, &self.public);
            return Term::atom(self.dialect.field(), name.clone(), 0, vec![*value; self.rows]);
        }
        let (small, any) = (rng.gen_range(2..300), rng.r#gen());
        let modulus = u64::from(self.dialect.field().modulus);
        let choices = [0, 1, 2, small, small, small, modulus - 1, modulus, 1 << 32, u64::MAX, any];
        self.integer(*pick(rng, &choices))
    }

    fn variable(&self, rng: &mut Rng) -> Term {
        if self.readable.is_empty() || rng.gen_bool(0.08) {
            if let Some(selector) = self.selector(rng) {
                return selector;
            }
            if self.readable.is_empty() {
                return self.constant(rng);
            }
        }
        let (name, values) = pick(rng, &self.readable);
        Term::column(self.dialect.field(), name, values, self.random_offset(rng))
    }

    fn random_offset(&self, rng: &mut Rng) -> i32 {
        if self.offsets.is_empty() || rng.gen_bool(0.55) { 0 } else { *pick(rng, &self.offsets) }
    }
}
