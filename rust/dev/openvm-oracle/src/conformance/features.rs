//! What a statement exercises, judged from OpenVM's key and not from the generator's intent.

use harness::conformance::Features;
use openvm_stark_backend::SystemParams;
use openvm_stark_backend::air_builders::symbolic::SymbolicExpressionNode as Node;
use openvm_stark_backend::air_builders::symbolic::symbolic_variable::Entry;
use openvm_stark_backend::interaction::Interaction;
use openvm_stark_backend::keygen::types::StarkVerifyingKey;
use openvm_stark_backend::prover::MatrixDimensions;
use openvm_stark_sdk::config::baby_bear_poseidon2::Digest;

use crate::F;
use crate::statement::{Keys, Trace};

/// A table that is present.
struct Table<'a> {
    key: &'a StarkVerifyingKey<F, Digest>,
    params: &'a SystemParams,
    log_rows: usize,
}

pub fn features(keys: &Keys, traces: &[Trace]) -> Features {
    let (params, airs) = (keys.params(), &keys.verifying.inner.per_air);
    let table = |trace: &Trace| Table {
        key: &airs[trace.air_id],
        params,
        log_rows: trace.common.height().ilog2() as usize,
    };
    let tables: Vec<Table> = traces.iter().map(table).collect();
    let mut features = Features::default();
    add_settings(&mut features, params);
    add_statement(&mut features, keys, &tables);
    for (name, test) in TABLE_FEATURES {
        features.add(*name, tables.iter().any(test));
    }
    features
}

fn add_settings(features: &mut Features, params: &SystemParams) {
    let whir = &params.whir;
    let ranges = [
        ("l_skip", 0..=10, params.l_skip),
        ("k", 1..=4, whir.k),
        ("log blowup", 1..=3, params.log_blowup),
        ("max degree", 1..=5, params.max_constraint_degree),
    ];
    for (name, range, chosen) in ranges {
        range.for_each(|value| features.add(format!("{name} {value}"), value == chosen));
    }
    let bits =
        [params.logup.pow_bits, whir.mu_pow_bits, whir.folding_pow_bits, whir.query_phase_pow_bits];
    let n_ground = bits.iter().filter(|&&bits| bits > 0).count();
    features.add("no grinding", n_ground == 0);
    features.add("some grinding", (1..bits.len()).contains(&n_ground));
    features.add("all grinding", n_ground == bits.len());
    features.add("n_stack 0", params.n_stack == 0);
    features.add("1 WHIR round", whir.rounds.len() == 1);
    features.add("4 WHIR rounds or more", whir.rounds.len() >= 4);
    features.add("1 final coefficient", params.log_final_poly_len() == 0);
    features.add("100 queries or more", whir.rounds.iter().any(|round| round.num_queries >= 100));
}

fn add_statement(features: &mut Features, keys: &Keys, tables: &[Table]) {
    let sum_over_rows = |per_row: fn(&Table) -> usize| -> usize {
        tables.iter().map(|table| per_row(table) << table.log_rows.max(table.params.l_skip)).sum()
    };
    let cells = sum_over_rows(|table| table.key.params.width.common_main);
    let stacked_width = cells.div_ceil(1 << keys.params().log_stacked_height());
    let leaves = sum_over_rows(|table| table.key.num_interactions());
    let count = |test: TableTest| tables.iter().filter(|table| test(table)).count();
    let (n_linked, n_rotated) =
        (count(|table| table.key.has_interaction()), count(|table| table.key.params.need_rot));
    let key = &keys.verifying.inner;

    features.add("1 table", tables.len() == 1);
    features.add("2 to 8 tables", (2..=8).contains(&tables.len()));
    features.add("over 8 tables", tables.len() > 8);
    features.add("different heights", tables.iter().any(|t| t.log_rows != tables[0].log_rows));
    features.add("absent table", tables.len() < key.per_air.len());
    features.add("1 stacked column", stacked_width == 1);
    features.add("2 to 8 stacked columns", (2..=8).contains(&stacked_width));
    features.add("over 8 stacked columns", stacked_width > 8);
    features.add("no lookups", n_linked == 0);
    features.add("lookups across tables", n_linked > 1);
    features.add("lookups in some tables", (1..tables.len()).contains(&n_linked));
    features.add("leaves a power of two", leaves.is_power_of_two());
    features.add("2^16 leaves or more", leaves >= 1 << 16);
    features.add("several height bounds", key.trace_height_constraints.len() > 1);
    features.add("no fixed or cached", count(|table| table.key.num_parts() > 1) == 0);
    features.add("no rotations", n_rotated == 0);
    features.add("rotations in some tables", (1..tables.len()).contains(&n_rotated));
}

type TableTest = fn(&Table) -> bool;

#[rustfmt::skip]
const TABLE_FEATURES: &[(&str, TableTest)] = &[
    ("1 row", |t| t.log_rows == 0),
    ("under 2^l_skip rows", |t| t.is_short()),
    ("2^l_skip rows", |t| t.log_rows == t.params.l_skip),
    ("as tall as the stack", |t| t.log_rows == t.params.log_stacked_height()),
    ("2^14 rows or more", |t| t.log_rows >= 14),
    ("short, with lookups", |t| t.is_short() && t.key.has_interaction()),
    ("short, with rotations", |t| t.is_short() && t.key.params.need_rot),
    ("short, with fixed columns", |t| t.is_short() && t.key.preprocessed_data.is_some()),
    ("optional and present", |t| !t.key.is_required),
    ("fixed columns", |t| t.key.preprocessed_data.is_some()),
    ("1 cached group", |t| t.key.num_cached_mains() == 1),
    ("several cached groups", |t| t.key.num_cached_mains() > 1),
    ("fixed and cached", |t| t.key.preprocessed_data.is_some() && t.key.num_cached_mains() > 0),
    ("public values", |t| t.key.params.num_public_values > 0),
    ("unread column", |t| !t.key.params.need_rot && !t.key.unused_variables.is_empty()),
    ("no constraints", |t| t.key.symbolic_constraints.constraints.constraint_idx.is_empty()),
    ("degree at the maximum", |t| usize::from(t.key.max_constraint_degree) == t.params.max_constraint_degree),
    ("first", |t| t.nodes().contains(&Node::IsFirstRow)),
    ("last", |t| t.nodes().contains(&Node::IsLastRow)),
    ("IsTransition", |t| t.nodes().contains(&Node::IsTransition)),
    ("rotated fixed column", |t| t.nodes().iter().any(|node| entry(node) == Some(Entry::Preprocessed { offset: 1 }))),
    ("rotated cached column", |t| t.key.num_cached_mains() > 0 && t.nodes().iter().any(|node| entry(node) == Some(Entry::Main { part_index: 0, offset: 1 }))),
    ("selector in a lookup", |t| t.lookups_read(|node| matches!(node, Node::IsFirstRow | Node::IsLastRow))),
    ("public value in a lookup", |t| t.lookups_read(|node| entry(node) == Some(Entry::Public))),
    ("fixed column in a lookup", |t| t.lookups_read(|node| matches!(entry(node), Some(Entry::Preprocessed { .. })))),
    ("rotation in a lookup", |t| t.lookups_read(|node| entry(node).and_then(|entry| entry.offset()) == Some(1))),
    ("count of the maximum degree", |t| t.lookups().any(|lookup| t.has_max_degree(lookup.count))),
    ("tuple of the maximum degree", |t| t.lookups().flat_map(|lookup| &lookup.message).any(|&node| t.has_max_degree(node))),
    ("tuple of 127 or more", |t| t.lookups().any(|lookup| lookup.message.len() >= 127)),
    ("weight 0", |t| t.lookups().any(|lookup| lookup.count_weight == 0)),
    ("bus 65535", |t| t.lookups().any(|lookup| lookup.bus_index == u16::MAX)),
];

impl Table<'_> {
    fn is_short(&self) -> bool {
        self.log_rows < self.params.l_skip
    }

    fn nodes(&self) -> &[Node<F>] {
        &self.key.symbolic_constraints.constraints.nodes
    }

    fn lookups(&self) -> impl Iterator<Item = &Interaction<usize>> {
        self.key.symbolic_constraints.interactions.iter()
    }

    /// Counts only degrees above 1, which every column has.
    fn has_max_degree(&self, node: usize) -> bool {
        let max_degree = self.params.max_constraint_degree;
        match self.nodes()[node] {
            Node::Add { degree_multiple, .. }
            | Node::Sub { degree_multiple, .. }
            | Node::Neg { degree_multiple, .. }
            | Node::Mul { degree_multiple, .. } => max_degree > 1 && degree_multiple == max_degree,
            _ => false,
        }
    }

    fn lookups_read(&self, is_wanted: fn(&Node<F>) -> bool) -> bool {
        let mut reads: Vec<bool> = Vec::new();
        for node in self.nodes() {
            reads.push(match *node {
                Node::Add { left_idx, right_idx, .. }
                | Node::Sub { left_idx, right_idx, .. }
                | Node::Mul { left_idx, right_idx, .. } => reads[left_idx] || reads[right_idx],
                Node::Neg { idx, .. } => reads[idx],
                _ => is_wanted(node),
            });
        }
        let mut roots = self.lookups().flat_map(|own| own.message.iter().chain([&own.count]));
        roots.any(|&root| reads[root])
    }
}

fn entry(node: &Node<F>) -> Option<Entry> {
    match node {
        Node::Variable(variable) => Some(variable.entry),
        _ => None,
    }
}
