//! The tree of proofs over a run's segments. Each node starts as soon as its children exist, which is
//! mostly before the number of segments is known.

use std::collections::HashMap;
use std::fmt;

use openvm_sdk::config::{MAX_NUM_CHILDREN_INTERNAL, MAX_NUM_CHILDREN_LEAF};
use serde::{Deserialize, Serialize};

use crate::Result;

/// Verifiers take only proofs of the circuit that this layer is the first to have.
const FIRST_RECURSIVE_LAYER: usize = 3;

/// Layer 0 has the segments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    pub layer: usize,
    pub index: usize,
}

impl Node {
    fn most_children(layer: usize) -> usize {
        if layer == 1 { MAX_NUM_CHILDREN_LEAF } else { MAX_NUM_CHILDREN_INTERNAL }
    }

    fn parent(self) -> Self {
        Self { layer: self.layer + 1, index: self.index / Self::most_children(self.layer + 1) }
    }

    /// Those that it may have. Only the last node of a layer has fewer.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let n_children = if self.layer == 0 { 0 } else { Self::most_children(self.layer) };
        (0..n_children)
            .map(move |i| Self { layer: self.layer - 1, index: self.index * n_children + i })
    }

    /// The root has one child, the only proof of its layer. It is smaller than that child, and has
    /// the heights that upstream's BN254 prover expects.
    pub fn is_root(self, n_children: usize) -> bool {
        self.layer > FIRST_RECURSIVE_LAYER && self.index == 0 && n_children == 1
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.layer {
            0 => write!(f, "segment {}", self.index),
            layer => write!(f, "aggregation {} of layer {layer}", self.index),
        }
    }
}

/// Whatever proves the nodes: threads, or other processes.
pub trait Provers {
    type Part;

    /// Whether it has the run's last segment beneath it.
    fn is_last(part: &Self::Part) -> bool;
    fn start(&mut self, node: Node, children: Vec<Self::Part>) -> Result<()>;
    /// Waits for any node that has been started. A segment past the last has no part.
    fn next(&mut self) -> Result<(Node, Option<Self::Part>)>;
}

/// Keeps up to `n_at_once` segments going, and returns the root's part.
pub fn prove_tree<P: Provers>(
    provers: &mut P,
    n_at_once: usize,
    mut on_proved: impl FnMut(Node) -> Result<()>,
) -> Result<P::Part> {
    let mut segments = (0..).map(|index| Node { layer: 0, index });
    segments.by_ref().take(n_at_once).try_for_each(|node| provers.start(node, Vec::new()))?;
    let (mut orphans, mut root, mut has_ended) = (HashMap::new(), None, false);
    loop {
        let (node, part) = provers.next()?;
        has_ended |= part.as_ref().is_none_or(P::is_last);
        if node.layer == 0 && !has_ended {
            segments.by_ref().take(1).try_for_each(|node| provers.start(node, Vec::new()))?;
        }
        let Some(part) = part else { continue };
        on_proved(node)?;
        if root == Some(node) {
            return Ok(part);
        }
        orphans.insert(node, part);
        let parent = node.parent();
        let is_open = |child: &Node| orphans.get(child).is_some_and(|part| !P::is_last(part));
        if parent
            .children()
            .find(|child| !is_open(child))
            .is_none_or(|end| orphans.contains_key(&end))
        {
            let children =
                Vec::from_iter(parent.children().map_while(|child| orphans.remove(&child)));
            root = root.or(parent.is_root(children.len()).then_some(parent));
            provers.start(parent, children)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    /// The segments beneath a node, and whether the last is among them.
    type Beneath = (Range<usize>, bool);

    /// Nodes end in an order that `stride` scrambles.
    struct Ranges {
        n_segments: usize,
        stride: usize,
        running: Vec<(Node, Option<Beneath>)>,
        started: Vec<Node>,
    }

    impl Provers for Ranges {
        type Part = Beneath;

        fn is_last(part: &Self::Part) -> bool {
            part.1
        }

        fn start(&mut self, node: Node, children: Vec<Self::Part>) -> Result<()> {
            assert!(children.is_sorted_by(|left, right| left.0.end == right.0.start));
            let range = match (children.first(), children.last()) {
                (Some(first), Some(last)) => first.0.start..last.0.end,
                _ => node.index..node.index + 1,
            };
            let is_last = range.end == self.n_segments;
            self.running.push((node, (range.end <= self.n_segments).then_some((range, is_last))));
            self.started.push(node);
            assert!(self.running.iter().filter(|(node, _)| node.layer == 0).count() <= 5);
            Ok(())
        }

        fn next(&mut self) -> Result<(Node, Option<Self::Part>)> {
            Ok(self.running.remove(self.started.len() * self.stride % self.running.len()))
        }
    }

    /// The number of nodes in each layer, and the order in which they were started.
    fn layers_over(n_segments: usize, stride: usize) -> (Vec<usize>, Vec<Node>) {
        let mut provers = Ranges { n_segments, stride, running: Vec::new(), started: Vec::new() };
        let mut layers = Vec::new();
        let root = prove_tree(&mut provers, 5, |node| {
            layers.resize(layers.len().max(node.layer + 1), 0);
            layers[node.layer] += 1;
            Ok(())
        });
        assert_eq!(root.unwrap(), (0..n_segments, true));
        (layers, provers.started)
    }

    #[test]
    fn the_tree_is_upstreams_in_any_order() {
        for stride in 0..8 {
            assert_eq!(layers_over(1, stride).0, [1, 1, 1, 1, 1]);
            assert_eq!(layers_over(4, stride).0, [4, 1, 1, 1, 1]);
            assert_eq!(layers_over(16, stride).0, [16, 4, 2, 1, 1]);
            assert_eq!(layers_over(36, stride).0, [36, 9, 3, 1, 1]);
            assert_eq!(layers_over(37, stride).0, [37, 10, 4, 2, 1, 1]);
            assert_eq!(layers_over(109, stride).0, [109, 28, 10, 4, 2, 1, 1]);
        }
    }

    #[test]
    fn aggregation_starts_before_the_segments_end() {
        let started = layers_over(100, 0).1;
        let turn_of =
            |layer, index| started.iter().position(|&node| node == Node { layer, index }).unwrap();
        assert!(turn_of(1, 0) < turn_of(0, 9));
        assert!(turn_of(3, 0) < turn_of(0, 60));
    }
}
