//! What an AIR, its heights and the settings imply for the whole proof.

use std::collections::BTreeMap;
use std::iter;

use anyhow::{Context, Result, ensure};
use gyre_files::air::{Air, Read};
use gyre_files::io::TableValues;
use stwo::core::channel::Channel;
use stwo::core::fields::m31::M31;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::layout::TableLayout;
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
}

pub struct Statement<'a> {
    pub air: &'a Air,
    pub air_digest: [u8; 32],
    /// For each of the AIR's tables; `None` if it is absent.
    pub log_rows: Vec<Option<u32>>,
    pub public: BTreeMap<String, u32>,
    pub hash: Hash,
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
        let present = air.tables.iter().zip(&log_rows);
        let present = present.filter_map(|(table, &log_rows)| Some((table, log_rows?)));
        let heights = present.clone().map(|(_, log_rows)| log_rows);
        let (min_log_rows, max_log_rows) =
            heights.clone().min().zip(heights.max()).context("no table is present")?;
        let least_lifting = max_log_rows + settings.log_blowup;
        let log_lifted = settings.log_lifting.unwrap_or(least_lifting);
        ensure!(log_lifted >= least_lifting, "the lifting size is too small");

        let mut tables = Vec::new();
        let mut fixed_tree: Vec<FixedEntry> = Vec::new();
        for (table, log_rows) in present {
            let is_short = log_rows + settings.log_blowup < log_lifted;
            let own_public = table.public.iter().map(|name| public[name]).collect();
            let layout = TableLayout::new(table, log_rows, own_public, is_short)
                .with_context(|| format!("table `{}`", table.name))?;
            for column in &layout.fixed {
                if fixed_tree.iter().all(|entry| entry.id != column.id) {
                    let (id, content) = (column.id.clone(), Some(column.content));
                    fixed_tree.push(FixedEntry { id, table: tables.len(), content });
                }
            }
            tables.push(layout);
        }

        let tree_falls_short = |is_in_tree: fn(&&TableLayout) -> bool| {
            let heights = tables.iter().filter(is_in_tree).map(|table| table.log_rows);
            heights.max().is_some_and(|tallest| tallest < max_log_rows)
        };
        let is_lifted = settings.log_lifting.is_some()
            || tree_falls_short(|table| !table.fixed.is_empty())
            || tree_falls_short(|table| table.n_batches() > 0);
        if is_lifted && fixed_tree.is_empty() {
            let id = PreProcessedColumnId { id: "zeros".to_owned() };
            let shortest = tables.iter().position(|table| table.log_rows == min_log_rows);
            fixed_tree.extend(shortest.map(|table| FixedEntry { id, table, content: None }));
        }

        Ok(Self {
            air,
            air_digest: air.digest(),
            log_rows,
            public,
            hash: settings.hash,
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

    /// Tree 0, given the values of each present table.
    pub fn fixed_columns(&self, tables: &[&TableValues]) -> Vec<Column> {
        self.fixed_tree.iter().map(|entry| column_of(tables[entry.table], entry.content)).collect()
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

    /// By tree and column.
    pub fn sample_counts(&self) -> Vec<Vec<usize>> {
        let fixed = self.fixed_tree.iter().map(|entry| usize::from(entry.content.is_some()));
        let main = self.tables.iter().flat_map(|table| &table.main).map(|column| column.mask.len());
        let mut counts = vec![fixed.collect(), main.collect()];
        if self.has_lookups() {
            let of_table =
                |table: &TableLayout| iter::repeat_n(1, 4 * table.n_batches() - 4).chain([2; 4]);
            counts.push(self.tables_with_lookups().flat_map(of_table).collect());
        }
        counts.push(vec![1; 8]);
        counts
    }

    pub fn security(&self) -> Security {
        let log_rows = self.log_leaves() - self.config.fri_config.log_blowup_factor;
        let n_constraints = |table: &TableLayout| {
            table.program.constraints.len() + table.helper_samples.len() + table.n_batches()
        };
        let n_lookup_values = transcript::n_lookup_values(self.lookup_shapes()) as f64;
        let size = ProofSize {
            n_constraints: 1 + self.tables.iter().map(n_constraints).sum::<usize>(),
            n_lookup_attacks: n_lookup_values
                / grinding_bits(self.hash, self.lookup_pow_bits()).exp2(),
            ..ProofSize::new(log_rows, self.sample_counts().concat().into_iter())
        };
        Security::of(self.hash, &self.config, &size)
    }

    pub fn mix_into(&self, channel: &mut impl Channel) {
        let heights: Vec<u32> = self.heights().map(|(_, log_rows)| log_rows.unwrap_or(0)).collect();
        let public: Vec<M31> = self.public().map(|(_, value)| value).collect();
        transcript::mix_statement(channel, &self.air_digest, &heights, &public, &self.config);
    }
}
