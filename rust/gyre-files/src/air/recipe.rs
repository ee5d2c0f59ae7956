//! Arrays, and the keys of `docs/reference/computed.md`.

use std::collections::BTreeMap;
use std::mem;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Expression, FixedGroup, Formula, Table, Token};

/// Sorted by the file's keys, with each array's elements in order.
pub type Named<T> = Vec<(String, T)>;

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Computed {
    Recurrence { start: Formula, then: Formula },
    Plain(Formula),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: String,
    #[serde(default, deserialize_with = "names")]
    pub columns: Vec<String>,
    #[serde(default)]
    pub bytes: bool,
}

pub fn names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let mut names = Vec::new();
    for name in Vec::<String>::deserialize(input)? {
        if let Some((base, size)) = name.strip_suffix(']').and_then(|own| own.split_once('[')) {
            let size: u32 = size.parse().map_err(Error::custom)?;
            names.extend((0..size).map(|index| format!("{base}[{index}]")));
        } else {
            names.push(name);
        }
    }
    Ok(names)
}

pub fn members<'de, D: Deserializer<'de>, T: DeserializeOwned, C: FromIterator<(String, T)>>(
    input: D,
) -> Result<C, D::Error> {
    let elements = |(name, value): (String, Value)| match value {
        Value::Array(items) => {
            items.into_iter().enumerate().map(|(i, item)| (format!("{name}[{i}]"), item)).collect()
        }
        single => vec![(name, single)],
    };
    let members = BTreeMap::<String, Value>::deserialize(input)?.into_iter().flat_map(elements);
    members.map(|(name, value)| Ok((name, T::deserialize(value).map_err(Error::custom)?))).collect()
}

impl Table {
    /// Adds the columns, fixed groups and public values that Gyre computes.
    pub(super) fn declare_computed(&mut self) {
        self.n_supplied = self.columns.len();
        self.columns.extend(self.computed.iter().map(|(name, _)| name.clone()));
        self.public.extend(self.computed_public.iter().map(|(name, _)| name.clone()));
        for group in self.fixed.iter_mut().filter(|group| !group.computed.is_empty()) {
            let columns = group.computed.drain(..).map(|(name, formula)| (name, vec![formula]));
            *group = group_of(&self.name, columns);
        }
        if !self.periodic.is_empty() {
            self.fixed.push(group_of(&self.name, mem::take(&mut self.periodic).into_iter()));
        }

        let fixed = self.fixed_columns().map(|(_, name)| name);
        let mut names =
            self.columns.iter().chain(&self.public).chain(self.lets.keys()).chain(fixed);
        let is_taken = names.any(|name| name == "auto");
        drop(names);
        for (index, lookup) in self.lookups.iter_mut().enumerate() {
            if !is_taken && lookup.count.0 == [Token::Name { name: "auto".into(), offset: 0 }] {
                let name = format!("#uses{}", index + 1);
                (lookup.uses, lookup.weight) = (Some(self.columns.len()), 0);
                self.columns.push(name.clone());
                lookup.count = Expression(vec![Token::Name { name, offset: 0 }, Token::Negate]);
            }
        }
    }
}

fn group_of(table: &str, columns: impl Iterator<Item = (String, Vec<Formula>)>) -> FixedGroup {
    let (columns, cycles): (_, Vec<Vec<Formula>>) = columns.unzip();
    let mut id = table.to_owned();
    for (index, formula) in cycles.iter().flat_map(|cycle| cycle.iter().enumerate()) {
        id.push(if index == 0 { ';' } else { ':' });
        id.extend(formula.text.split_ascii_whitespace());
    }
    FixedGroup { id: Some(id), columns, cycles, ..FixedGroup::default() }
}
