//! An AIR as its file spells it: see `docs/reference/air.md`. Only well-formed files are in scope,
//! since the engine's own tests cover its refusals.

mod digest;
mod expression;
mod formula;
mod lowering;
mod program;
mod recipe;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

pub use expression::{Expression, Token};
pub use formula::{BareRow, Formula, Operation, Reader};
pub use program::{CompiledLookup, Leaf, Program, Read, Source};
pub(crate) use recipe::members;
pub use recipe::{Computed, Input, Named};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Air {
    gyre_air: u32,
    pub protocol: Option<String>,
    /// It tells a prover which kind of proof to make. A verifier takes both.
    #[serde(rename = "secret")]
    _secret: Option<bool>,
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// The numbers that the file gives. Each lookup holds its bus's final number.
    #[serde(default)]
    pub buses: BTreeMap<String, u32>,
    pub tables: Vec<Table>,
    #[serde(default)]
    pub inputs: Vec<Input>,
    /// Of the AIR as written, which lowering does not change.
    #[serde(skip)]
    digest: [u8; 32],
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub name: String,
    /// Those that the trace supplies, and then those that Gyre fills.
    #[serde(default, deserialize_with = "recipe::names")]
    pub columns: Vec<String>,
    #[serde(skip)]
    pub n_supplied: usize,
    /// What the last of the columns equal, once it is lowered.
    #[serde(skip)]
    pub intermediates: Vec<Expression>,
    /// Where it is known, and fixed formulas need it.
    #[serde(skip)]
    pub height: Option<usize>,
    /// The rows that `padding` gave its trace, once that is loaded.
    #[serde(skip)]
    pub n_padded: usize,
    pub rows: Option<u32>,
    pub max_rows: Option<u32>,
    #[serde(default)]
    pub optional: bool,
    #[serde(default, deserialize_with = "one_or_many")]
    pub fixed: Vec<FixedGroup>,
    #[serde(default, deserialize_with = "recipe::names")]
    pub public: Vec<String>,
    #[serde(default, rename = "let", deserialize_with = "recipe::members")]
    pub lets: BTreeMap<String, Expression>,
    #[serde(default)]
    pub constraints: Vec<Expression>,
    #[serde(default)]
    pub lookups: Vec<Lookup>,
    #[serde(default)]
    pub cached: Vec<Vec<String>>,
    #[serde(default, deserialize_with = "recipe::members")]
    pub computed: Named<Computed>,
    #[serde(default, deserialize_with = "recipe::members")]
    pub words: Named<Computed>,
    #[serde(default, deserialize_with = "recipe::members")]
    pub computed_public: Named<Formula>,
    #[serde(default, deserialize_with = "recipe::members")]
    pub padding: Named<Formula>,
    #[serde(default)]
    periodic: BTreeMap<String, Vec<Formula>>,
    pub run: Option<usize>,
    pub least_rows: Option<Formula>,
    #[serde(rename = "free")]
    _free: Option<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FixedGroup {
    pub id: Option<String>,
    pub file: PathBuf,
    #[serde(deserialize_with = "recipe::names")]
    pub columns: Vec<String>,
    #[serde(deserialize_with = "recipe::members")]
    computed: Named<Formula>,
    /// For each column without a file, the formulas that its rows take in turn.
    #[serde(skip)]
    pub cycles: Vec<Vec<Formula>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    pub bus: String,
    #[serde(skip)]
    pub bus_number: u32,
    pub values: Vec<Expression>,
    #[serde(default = "default_count")]
    pub count: Expression,
    #[serde(default = "default_weight")]
    pub weight: u32,
    pub batch: Option<u32>,
    /// The column of a count that is "auto".
    #[serde(skip)]
    pub uses: Option<usize>,
    #[serde(rename = "name")]
    _name: Option<String>,
}

impl Air {
    pub fn load(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let mut air: Air =
            serde_json::from_str(&text).with_context(|| path.display().to_string())?;
        ensure!(air.gyre_air == 1, "{}: unknown version", path.display());
        air.number_buses();
        air.tables.iter_mut().for_each(Table::declare_computed);
        air.digest = air.digest_as_it_stands();
        Ok(air)
    }

    pub fn digest(&self) -> [u8; 32] {
        self.digest
    }

    /// In order of first appearance, whether or not the table is present.
    pub fn public_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for name in self.tables.iter().flat_map(|table| &table.public) {
            if !names.contains(&name.as_str()) {
                names.push(name.as_str());
            }
        }
        names
    }

    fn number_buses(&mut self) {
        let mut numbers = self.buses.clone();
        let mut next_free = 0;
        for lookup in self.tables.iter_mut().flat_map(|table| &mut table.lookups) {
            while numbers.values().any(|&taken| taken == next_free) {
                next_free += 1;
            }
            lookup.bus_number = *numbers.entry(lookup.bus.clone()).or_insert(next_free);
        }
    }
}

impl Table {
    /// Every fixed column's group and name, in file order.
    pub fn fixed_columns(&self) -> impl Iterator<Item = (&FixedGroup, &String)> {
        self.fixed.iter().flat_map(|group| group.columns.iter().map(move |name| (group, name)))
    }
}

fn default_count() -> Expression {
    Expression(vec![Token::Integer(1)])
}

fn default_weight() -> u32 {
    1
}

fn one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<FixedGroup>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Groups {
        Many(Vec<FixedGroup>),
        One(FixedGroup),
    }
    Ok(match Groups::deserialize(input)? {
        Groups::Many(groups) => groups,
        Groups::One(group) => vec![group],
    })
}
