//! Drafts name each element, as in `w[2]`. These functions write such names as arrays.

use serde_json::{Map, Value};

fn split(name: &str) -> Option<(&str, usize)> {
    let (base, index) = name.strip_suffix(']')?.split_once('[')?;
    Some((base, index.parse().ok()?))
}

/// The first element of the array `base` that `named` lacks.
pub fn next_element<T>(base: &str, named: &[(String, T)]) -> String {
    let elements = named.iter().filter_map(|(name, _)| split(name));
    format!("{base}[{}]", elements.filter(|&(own, _)| own == base).count())
}

/// A list of names. Each array's elements must come together and in order.
pub fn declarations<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<Value> {
    let mut declared = Vec::new();
    for name in names {
        match split(name) {
            Some((base, index)) => {
                if index > 0 {
                    declared.pop();
                }
                declared.push(format!("{base}[{}]", index + 1).into());
            }
            None => declared.push(name.as_str().into()),
        }
    }
    declared
}

/// An object with a list for each array. The elements may come in any order.
pub fn members(named: impl IntoIterator<Item = (String, Value)>) -> Value {
    let mut object = Map::new();
    for (name, value) in named {
        let Some((base, index)) = split(&name) else {
            object.insert(name, value);
            continue;
        };
        let list = object.entry(base).or_insert(Value::Array(Vec::new()));
        let list = list.as_array_mut().expect("only arrays have this name");
        list.resize(list.len().max(index + 1), Value::Null);
        list[index] = value;
    }
    object.into()
}
