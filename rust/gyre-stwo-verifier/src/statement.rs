//! What an AIR, its heights and the settings imply for the whole proof.

use std::collections::BTreeMap;

use anyhow::Result;
use gyre_files::air::{Air, Read};
use gyre_files::io::TableValues;
use stwo::core::channel::Channel;
use stwo::core::fields::m31::M31;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::hiding::N_MASK_COLUMNS;
use crate::layout::{TableLayout, lay_out};
use crate::security::{ProofSize, Security, grinding_bits};
use crate::settings::{Hash, Settings};
use crate::transcript;

/// A column's values in execution order.
pub type Column = Vec<M31>;

/// A column of tree 0.
pub struct FixedEntry {
    pub id: PreProcessedColumnId,
    /// An index into the present tables.
    pub table: usize,
    /// `None` for zeros.
    pub content: Option<Read>,
    pub log_rows: u32,
    /// As a polynomial, whose coefficients past `log_rows` are zeros.
    pub log_size: u32,
}

/// What Stwo's verifier is told of a committed column.
#[derive(Clone, Copy)]
pub struct ColumnShape {
    pub log_size: u32,
    pub n_samples: usize,
}

pub struct Statement<'a> {
    pub air: &'a Air,
    pub air_digest: [u8; 32],
    /// For each of the AIR's tables; `None` if it is absent.
    pub log_rows: Vec<Option<u32>>,
    pub public: BTreeMap<String, u32>,
    pub hash: Hash,
    pub is_hiding: bool,
    /// Holds the lifting size that the proof uses, given or not.
    pub config: PcsConfig,
    /// The present tables.
    pub tables: Vec<TableLayout<'a>>,
    pub max_log_rows: u32,
    pub min_log_rows: u32,
    pub fixed_tree: Vec<FixedEntry>,
}

pub fn column_of(values: &TableValues, content: Option<Read>) -> Column {
    match content {
        Some(read) => values.column(read).into_iter().map(M31).collect(),
        None => vec![M31(0); values.rows()],
    }
}

impl<'a> Statement<'a> {
    /// `public` has every public value of the AIR.
    pub fn new(
        air: &'a Air,
        log_rows: Vec<Option<u32>>,
        public: BTreeMap<String, u32>,
        settings: &Settings,
    ) -> Result<Self> {
        let (tables, log_lifted) = lay_out(air, &log_rows, &public, settings)?;
        let heights = tables.iter().map(|table| table.log_rows);
        let (min_log_rows, max_log_rows) =
            (heights.clone().fold(u32::MAX, u32::min), heights.fold(0, u32::max));

        let mut fixed_tree: Vec<FixedEntry> = Vec::new();
        for (table, &TableLayout { ref fixed, log_rows, log_size, .. }) in tables.iter().enumerate()
        {
            for column in fixed {
                if fixed_tree.iter().all(|entry| entry.id != column.id) {
                    let (id, content) = (column.id.clone(), Some(column.content));
                    fixed_tree.push(FixedEntry { id, table, content, log_rows, log_size });
                }
            }
        }

        let tree_falls_short = |is_in_tree: fn(&&TableLayout) -> bool| {
            let heights = tables.iter().filter(is_in_tree).map(|table| table.log_rows);
            heights.max().is_some_and(|tallest| tallest < max_log_rows)
        };
        let is_lifted = settings.is_hiding
            || settings.log_lifting.is_some()
            || tree_falls_short(|table| !table.fixed.is_empty())
            || tree_falls_short(|table| table.n_batches() > 0);
        if is_lifted && fixed_tree.is_empty() {
            let id = PreProcessedColumnId { id: "zeros".to_owned() };
            let shortest = tables.iter().position(|table| table.log_rows == min_log_rows);
            let log_size = if settings.is_hiding { 1 } else { min_log_rows };
            let zeros =
                |table| FixedEntry { id, table, content: None, log_rows: log_size, log_size };
            fixed_tree.extend(shortest.map(zeros));
        }

        Ok(Self {
            air,
            air_digest: air.digest(),
            log_rows,
            public,
            hash: settings.hash,
            is_hiding: settings.is_hiding,
            config: PcsConfig {
                pow_bits: settings.pow_bits,
                fri_config: FriConfig::new(
                    settings.log_last_layer,
                    settings.log_blowup,
                    settings.queries as usize,
                    settings.fold_step,
                ),
                lifting_log_size: is_lifted.then_some(log_lifted),
            },
            tables,
            max_log_rows,
            min_log_rows,
            fixed_tree,
        })
    }

    /// Every table's name and log height, which is `None` if it is absent.
    pub fn heights(&self) -> impl ExactSizeIterator<Item = (&str, Option<u32>)> {
        self.air.tables.iter().map(|table| &*table.name).zip(self.log_rows.iter().copied())
    }

    pub fn public(&self) -> impl ExactSizeIterator<Item = (&str, M31)> {
        self.air.public_names().into_iter().map(|name| (name, M31(self.public[name])))
    }

    pub fn log_leaves(&self) -> u32 {
        let log_extended = self.max_log_rows + self.config.fri_config.log_blowup_factor;
        self.config.lifting_log_size.unwrap_or(log_extended)
    }

    /// Of the largest polynomial, after lifting.
    pub fn log_lifted_size(&self) -> u32 {
        self.log_leaves() - self.config.fri_config.log_blowup_factor
    }

    /// The rows of tree 0, given the values of each present table.
    pub fn fixed_columns(&self, tables: &[&TableValues]) -> Vec<Column> {
        let column = |entry: &FixedEntry| match entry.content {
            Some(_) => column_of(tables[entry.table], entry.content),
            None => vec![M31(0); 1 << entry.log_rows],
        };
        self.fixed_tree.iter().map(column).collect()
    }

    pub fn tables_with_lookups(&self) -> impl Iterator<Item = &TableLayout<'a>> {
        self.tables.iter().filter(|table| table.n_batches() > 0)
    }

    pub fn has_lookups(&self) -> bool {
        self.tables_with_lookups().next().is_some()
    }

    pub fn longest_tuple(&self) -> usize {
        let lookups = self.tables.iter().flat_map(|table| &table.program.lookups);
        lookups.map(|lookup| lookup.values.len()).max().unwrap_or(0)
    }

    /// Each lookup's log height and tuple length.
    fn lookup_shapes(&self) -> impl Iterator<Item = (u32, usize)> {
        self.tables.iter().flat_map(|table| {
            let lookups = table.program.lookups.iter();
            lookups.map(|lookup| (table.log_rows, lookup.values.len()))
        })
    }

    pub fn lookup_pow_bits(&self) -> u32 {
        transcript::lookup_pow_bits(self.lookup_shapes())
    }

    /// By tree and column. The composition's tree is last.
    pub fn column_shapes(&self) -> Vec<Vec<ColumnShape>> {
        let fixed = self.fixed_tree.iter().map(|entry| ColumnShape {
            log_size: entry.log_size,
            n_samples: entry.content.is_some().into(),
        });
        let mut trees = vec![fixed.collect(), Vec::new()];
        trees.extend(self.has_lookups().then(Vec::new));
        for table in &self.tables {
            let shape = |n_samples| ColumnShape { log_size: table.log_size, n_samples };
            for (tree, counts) in trees[1..].iter_mut().zip(table.sample_counts()) {
                tree.extend(counts.into_iter().map(shape));
            }
        }
        let largest = ColumnShape { log_size: self.log_lifted_size(), n_samples: 1 };
        if self.is_hiding {
            for (tree, width) in trees.iter_mut().zip(N_MASK_COLUMNS) {
                tree.resize(tree.len() + width, largest);
            }
        }
        trees.push(vec![largest; 8]);
        trees
    }

    pub fn security(&self) -> Security {
        let columns = self.column_shapes().concat();
        let n_constraints = |table: &TableLayout| {
            table.program.constraints.len() + table.helper_samples.len() + table.n_batches()
        };
        let n_lookup_values = transcript::n_lookup_values(self.lookup_shapes()) as f64;
        let size = ProofSize {
            n_constraints: 1
                + usize::from(self.is_hiding)
                + self.tables.iter().map(n_constraints).sum::<usize>(),
            n_lookup_attacks: n_lookup_values
                / grinding_bits(self.hash, self.lookup_pow_bits()).exp2(),
            ..ProofSize::new(self.log_lifted_size(), columns.iter().map(|column| column.n_samples))
        };
        Security::of(self.hash, &self.config, &size)
    }

    pub fn mix_into(&self, channel: &mut impl Channel) {
        let heights: Vec<u32> = self.heights().map(|(_, log_rows)| log_rows.unwrap_or(0)).collect();
        let public: Vec<M31> = self.public().map(|(_, value)| value).collect();
        transcript::mix_statement(
            channel,
            self.is_hiding,
            &self.air_digest,
            &heights,
            &public,
            &self.config,
        );
    }
}
