//! What an instance and the caller's settings imply for the whole proof.

use anyhow::{Context, Result, ensure};
use stwo::core::channel::Channel;
use stwo::core::fields::m31::M31;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use super::{Column, TableLayout, transcript};
use crate::settings::{Hash, Settings};
use harness::io::Instance;

pub struct Statement<'a> {
    pub instance: &'a Instance,
    pub air_digest: [u8; 32],
    pub hash: Hash,
    /// Holds the lifting size that the proof uses, given or not.
    pub config: PcsConfig,
    /// The present tables.
    pub tables: Vec<TableLayout<'a>>,
    pub max_log_rows: u32,
    pub min_log_rows: u32,
    pub fixed_tree: Vec<(PreProcessedColumnId, Column)>,
}

impl<'a> Statement<'a> {
    pub fn new(instance: &'a Instance, settings: &Settings) -> Result<Self> {
        let present = instance.air.tables.iter().zip(&instance.tables);
        let present = present.filter_map(|(table, values)| Some((table, values.as_ref()?)));
        let heights = present.clone().map(|(_, values)| values.log_rows);
        let (min_log_rows, max_log_rows) =
            heights.clone().min().zip(heights.max()).context("no table is present")?;
        let least_lifting = max_log_rows + settings.log_blowup;
        let log_lifted = settings.log_lifting.unwrap_or(least_lifting);
        ensure!(log_lifted >= least_lifting, "the lifting size is too small");

        let mut tables = Vec::new();
        let mut fixed_tree: Vec<(PreProcessedColumnId, Column)> = Vec::new();
        for (table, values) in present {
            let is_short = values.log_rows + settings.log_blowup < log_lifted;
            let layout = TableLayout::new(table, values, instance.public_of(table), is_short)
                .with_context(|| format!("table `{}`", table.name))?;
            for column in &layout.fixed {
                if fixed_tree.iter().all(|(id, _)| *id != column.id) {
                    fixed_tree.push((column.id.clone(), layout.column(column.content)));
                }
            }
            tables.push(layout);
        }

        let tree_falls_short = |is_in_tree: fn(&&TableLayout) -> bool| {
            let heights = tables.iter().filter(is_in_tree).map(|table| table.values.log_rows);
            heights.max().is_some_and(|tallest| tallest < max_log_rows)
        };
        let is_lifted = settings.log_lifting.is_some()
            || tree_falls_short(|table| !table.fixed.is_empty())
            || tree_falls_short(|table| table.n_batches() > 0);
        if is_lifted && fixed_tree.is_empty() {
            let id = PreProcessedColumnId { id: "zeros".to_owned() };
            fixed_tree.push((id, vec![M31(0); 1 << min_log_rows]));
        }

        Ok(Self {
            instance,
            air_digest: instance.air.digest(),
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
    pub fn heights(&self) -> impl ExactSizeIterator<Item = (&'a str, Option<u32>)> + use<'a> {
        let tables = self.instance.air.tables.iter().zip(&self.instance.tables);
        tables.map(|(table, values)| (&*table.name, values.as_ref().map(|values| values.log_rows)))
    }

    pub fn public(&self) -> impl ExactSizeIterator<Item = (&'a str, M31)> + use<'a> {
        let instance = self.instance;
        instance.air.public_names().into_iter().map(|name| (name, M31(instance.public[name])))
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

    pub fn lookup_pow_bits(&self) -> u32 {
        transcript::lookup_pow_bits(self.tables.iter().flat_map(|table| {
            let lookups = table.program.lookups.iter();
            lookups.map(|lookup| (table.values.log_rows, lookup.values.len()))
        }))
    }

    pub fn mix_into(&self, channel: &mut impl Channel) {
        let heights: Vec<u32> = self.heights().map(|(_, log_rows)| log_rows.unwrap_or(0)).collect();
        let public: Vec<M31> = self.public().map(|(_, value)| value).collect();
        transcript::mix_statement(channel, &self.air_digest, &heights, &public, &self.config);
    }
}
