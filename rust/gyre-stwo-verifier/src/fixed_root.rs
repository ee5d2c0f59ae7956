//! The root of tree 0, for a verifier without a key. Stwo's own commitment is in its prover, which
//! needs a nightly compiler.

use gyre_files::io::TableValues;
use stwo::core::circle::CirclePoint;
use stwo::core::fft::{butterfly, ibutterfly};
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::M31;
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::utils::{bit_reverse, bit_reverse_coset_to_circle_domain_order};
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;

use crate::hashes::{Digest, SupportedChannel};
use crate::settings::Hash;
use crate::statement::{Column, Statement};

/// The root of tree 0, given the values of each present table.
pub fn root_of<MC: SupportedChannel>(statement: &Statement, tables: &[&TableValues]) -> Digest<MC> {
    let (log_blowup, log_leaves) =
        (statement.config.fri_config.log_blowup_factor, statement.log_leaves());
    let columns = statement.fixed_columns(tables).into_iter().zip(&statement.fixed_tree);
    let mut extensions: Vec<_> =
        columns.map(|(rows, entry)| extend(rows, entry.log_size + log_blowup)).collect();
    extensions.sort_by_key(Vec::len);
    let Some(n_rows) = extensions.last().map(Vec::len) else {
        return match MC::HASH {
            Hash::Poseidon252 => Digest::<MC>::default(),
            Hash::Blake2s | Hash::Blake2sM31 => MC::H::default().finalize(),
        };
    };
    let leaf = |row: usize| {
        let lifted = |column: &Column| column[(row / (n_rows / column.len())) & !1 | row & 1];
        let mut hasher = MC::H::default();
        hasher.update_leaf(&extensions.iter().map(lifted).collect::<Vec<_>>());
        hasher.finalize()
    };
    // Lifting repeats each pair of leaves, so the levels above a pair hash a node with itself.
    let above_pair = |pair: usize| {
        let node = MC::H::hash_children((leaf(2 * pair), leaf(2 * pair + 1)));
        (n_rows.ilog2()..log_leaves).fold(node, |node, _| MC::H::hash_children((node, node)))
    };
    let mut layer: Vec<_> = (0..n_rows / 2).map(above_pair).collect();
    while layer.len() > 1 {
        layer = layer.chunks(2).map(|pair| MC::H::hash_children((pair[0], pair[1]))).collect();
    }
    layer[0]
}

/// Takes values in execution order, and returns their low-degree extension in Stwo's order.
fn extend(mut values: Column, log_extended: u32) -> Column {
    let n_rows = values.len();
    bit_reverse_coset_to_circle_domain_order(&mut values);
    for layer in twiddles(n_rows.ilog2()) {
        apply_layer(&mut values, &M31::batch_inverse(&layer), ibutterfly);
    }
    let scale = M31::from(n_rows).inverse();
    values.iter_mut().for_each(|value| *value *= scale);
    values.resize(1 << log_extended, M31(0));
    for layer in twiddles(log_extended).iter().rev() {
        apply_layer(&mut values, layer, butterfly);
    }
    values
}

/// Each twiddle serves one block of the values.
fn apply_layer(values: &mut [M31], twiddles: &[M31], step: impl Fn(&mut M31, &mut M31, M31)) {
    let block_size = values.len() / twiddles.len();
    for (block, &twiddle) in values.chunks_mut(block_size).zip(twiddles) {
        let (low, high) = block.split_at_mut(block_size / 2);
        low.iter_mut().zip(high).for_each(|(a, b)| step(a, b, twiddle));
    }
}

/// The twiddles of each layer, from blocks of two rows upward.
fn twiddles(log_size: u32) -> Vec<Vec<M31>> {
    let mut points: Vec<_> = CanonicCoset::new(log_size).half_coset().iter().collect();
    bit_reverse(&mut points);
    let (mut xs, ys): (Vec<_>, Vec<_>) = points.iter().map(|point| (point.x, point.y)).unzip();
    let mut layers = vec![ys];
    while xs.len() > 1 {
        let layer: Vec<_> = xs.iter().step_by(2).copied().collect();
        xs = layer.iter().map(|&x| CirclePoint::double_x(x)).collect();
        layers.push(layer);
    }
    layers
}
