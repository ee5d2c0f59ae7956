//! What a proof's heights must obey, besides what Stwo checks.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use anyhow::{Result, ensure};
use gyre_files::air::{Leaf, Program, Table};
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::{M31, P};

use crate::settings::Hash;
use crate::statement::{FixedEntry, Statement};

pub fn require_allowed_heights(statement: &Statement) -> Result<()> {
    for (table, log_rows) in statement.air.tables.iter().zip(&statement.log_rows) {
        let Some(rows) = log_rows.map(|log_rows| 1u32 << log_rows) else {
            ensure!(table.optional, "table `{}` is absent", table.name);
            continue;
        };
        ensure!(
            table.rows.is_none_or(|stated| rows == stated)
                && table.max_rows.is_none_or(|most| rows <= most),
            "table `{}` cannot have {rows} rows",
            table.name
        );
    }
    require_counts_cannot_wrap(statement)
}

/// Neither what a bus may send nor what it may receive reaches the modulus. A lookup's weight
/// bounds both, and a literal count adds its own size to its side if that is more.
fn require_counts_cannot_wrap(statement: &Statement) -> Result<()> {
    let mut bus_totals = BTreeMap::<&str, [u64; 2]>::new();
    for layout in statement.tables_with_lookups() {
        for (lookup, literal) in layout.table.lookups.iter().zip(literal_counts(&layout.program)) {
            let count = literal.map_or(0, |count| count.0);
            let sizes = if count <= P / 2 { [count, 0] } else { [0, P - count] };
            for (total, size) in bus_totals.entry(&lookup.bus).or_default().iter_mut().zip(sizes) {
                *total += u64::from(lookup.weight.max(size)) << layout.log_rows;
                ensure!(*total < P.into(), "the counts on bus `{}` could wrap around", lookup.bus);
            }
        }
    }
    Ok(())
}

/// For each lookup, its count if that is made of integers alone.
fn literal_counts(program: &Program) -> Vec<Option<M31>> {
    let leaf = |leaf| match leaf {
        Leaf::Integer(value) => Literal(Some(M31::from((value % u64::from(P)) as u32))),
        Leaf::Public(_) | Leaf::Read(_) => Literal(None),
    };
    let power =
        |base: Literal, exponent: u32| Literal(base.0.map(|base| base.pow(exponent.into())));
    let values = program.evaluate(leaf, power);
    program.lookups.iter().map(|lookup| values[lookup.count].0).collect()
}

/// `None` for an expression that reads a column or a public value.
#[derive(Clone, Copy)]
struct Literal(Option<M31>);

impl Add for Literal {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.zip(other.0).map(|(a, b)| a + b))
    }
}

impl Sub for Literal {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.zip(other.0).map(|(a, b)| a - b))
    }
}

impl Mul for Literal {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self(self.0.zip(other.0).map(|(a, b)| a * b))
    }
}

impl Neg for Literal {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.map(Neg::neg))
    }
}

/// The proof chooses the heights and the settings, and must not choose how much work goes into the
/// fixed columns' root. `docs/reference/limits.md` states these bounds.
pub fn require_affordable_without_key(statement: &Statement) -> Result<()> {
    let log_bound = |table: &Table| table.rows.or(table.max_rows).map_or(20, u32::ilog2);
    // A hidden proof's column of zeros has two rows, whatever the tables have.
    let is_exempt = |entry: &&FixedEntry| statement.is_hiding && entry.content.is_none();
    for entry in statement.fixed_tree.iter().filter(|entry| !is_exempt(entry)) {
        let layout = &statement.tables[entry.table];
        let log_bound = log_bound(layout.table);
        let log_extension = entry.log_size + statement.config.fri_config.log_blowup_factor;
        let n_hashes = u64::from(4 + statement.log_leaves() - log_extension) << (log_extension - 1);
        let log_most = match statement.hash {
            Hash::Poseidon252 => (log_bound + 3).max(18),
            Hash::Blake2s | Hash::Blake2sM31 => (log_bound + 5).max(25),
        };
        ensure!(
            entry.log_rows <= log_bound && n_hashes <= 1 << log_most,
            "verifying needs a key (from `gyre key`): the proof makes the fixed columns of table \
             `{}` too large to commit to",
            layout.table.name
        );
    }
    require_affordable_total(statement)
}

/// A bound for each table would leave out its width, and the number of tables. The limit goes by
/// rows and not by sizes, which a hidden proof raises with its number of queries.
fn require_affordable_total(statement: &Statement) -> Result<()> {
    let entries = statement.fixed_tree.iter();
    let n_cells: u64 = entries.clone().map(|entry| 1 << entry.log_rows).sum();
    let n_coefficients: u64 = entries.map(|entry| 1 << entry.log_size).sum();
    let most = match statement.hash {
        Hash::Poseidon252 => (n_cells << 3).max(1 << 22),
        Hash::Blake2s | Hash::Blake2sM31 => (n_cells << 5).max(1 << 28),
    };
    let n_encoded = n_coefficients << statement.config.fri_config.log_blowup_factor;
    ensure!(
        n_encoded <= most,
        "verifying needs a key (from `gyre key`): under the proof's settings all the fixed columns \
         are encoded into {n_encoded} cells, and the limit is {most}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::{env, fs, process, thread};

    use gyre_files::air::Air;

    use super::*;
    use crate::settings::Settings;

    fn revealed(hash: Hash, log_blowup: u32) -> Settings {
        Settings {
            hash,
            pow_bits: 0,
            queries: 1,
            log_blowup,
            fold_step: 1,
            log_last_layer: 0,
            log_lifting: None,
            is_hiding: false,
        }
    }

    /// Applies a rule to an AIR of one table, with 2^8 rows.
    fn obeys(rule: fn(&Statement) -> Result<()>, table: &str, settings: Settings) -> bool {
        let name = format!("gyre-rules-{}-{:?}.json", process::id(), thread::current().id());
        let path = env::temp_dir().join(name);
        fs::write(&path, format!(r#"{{"gyre_air": 1, "tables": [{table}]}}"#)).unwrap();
        let air = Air::load(&path).unwrap();
        fs::remove_file(path).unwrap();
        let statement = Statement::new(&air, vec![Some(8)], BTreeMap::new(), &settings).unwrap();
        rule(&statement).is_ok()
    }

    /// For a table whose constraint reads all its fixed columns.
    fn is_affordable(n_columns: usize, settings: Settings) -> bool {
        let names: Vec<_> = (0..n_columns).map(|i| format!("k{i}")).collect();
        let table = format!(
            r#"{{"name": "t", "columns": ["a"], "constraints": ["{}"],
                "fixed": {{"file": "k.csv", "columns": {names:?}}}}}"#,
            names.join(" + ")
        );
        obeys(require_affordable_without_key, &table, settings)
    }

    /// For lookups of weight 0 on one bus.
    fn cannot_wrap(counts: &[&str]) -> bool {
        let lookup =
            |count| format!(r#"{{"bus": "b", "values": ["a"], "count": "{count}", "weight": 0}}"#);
        let lookups = counts.iter().map(lookup).collect::<Vec<_>>().join(", ");
        let table = format!(
            r#"{{"name": "t", "columns": ["a"], "let": {{"k": "2^22"}}, "lookups": [{lookups}]}}"#
        );
        obeys(require_allowed_heights, &table, revealed(Hash::Blake2s, 1))
    }

    #[test]
    fn a_literal_count_is_bounded_by_its_own_size() {
        assert!(cannot_wrap(&["8388607"]));
        assert!(!cannot_wrap(&["8388608"]));
        assert!(!cannot_wrap(&["-8388608"]));
        assert!(!cannot_wrap(&["k", "3 * k - 2 * k"]));
        assert!(cannot_wrap(&["k", "-k"]));
        assert!(cannot_wrap(&["8388608 * a"]));
    }

    #[test]
    fn a_proof_cannot_multiply_the_work_by_the_number_of_fixed_columns() {
        assert!(is_affordable(16, revealed(Hash::Blake2s, 16)));
        assert!(!is_affordable(17, revealed(Hash::Blake2s, 16)));
        assert!(is_affordable(32, revealed(Hash::Poseidon252, 9)));
        assert!(!is_affordable(33, revealed(Hash::Poseidon252, 9)));
    }

    #[test]
    fn the_work_for_a_hidden_proof_goes_by_its_sizes() {
        let hidden = |queries, log_blowup| Settings {
            queries,
            is_hiding: true,
            ..revealed(Hash::Poseidon252, log_blowup)
        };
        assert!(is_affordable(32, hidden(1, 8)));
        assert!(!is_affordable(33, hidden(1, 8)));
        assert!(is_affordable(32, hidden(4096, 3)));
        assert!(!is_affordable(33, hidden(4096, 3)));
        let lifted = |log_lifting| Settings { log_lifting: Some(log_lifting), ..hidden(1, 12) };
        assert!(is_affordable(1, lifted(25)));
        assert!(!is_affordable(1, lifted(26)));
    }
}
