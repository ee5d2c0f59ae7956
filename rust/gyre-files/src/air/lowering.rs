//! `docs/specification/lowering.md`. Each node of a lowered table is a let.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::program::Node;
use super::{Air, Expression, Leaf, Program, Source, Table, Token};

impl Air {
    /// The limits are for constraints and counts, and for the values of tuples.
    pub fn lower(&mut self, limit: u32, value_limit: u32) -> Result<()> {
        for table in &mut self.tables {
            let program = Program::compile(table)?;
            let lookups = || program.lookups.iter();
            if program.constraint_degree > limit
                || lookups().any(|own| own.count_degree > limit || own.value_degree > value_limit)
            {
                ensure!(limit >= 2, "a product needs degree 2");
                lower(table, &program, limit, value_limit);
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Graph {
    limit: u32,
    nodes: Vec<Node>,
    degrees: Vec<u32>,
    ids: HashMap<Node, usize>,
    /// By the written node.
    lowered: HashMap<usize, usize>,
    /// What the intermediates stand for. They are the reads from `n_reads` on.
    parts: Vec<usize>,
    n_reads: usize,
}

impl Graph {
    fn add(&mut self, node: Node) -> usize {
        *self.ids.entry(node).or_insert_with(|| {
            self.degrees.push(node.degree(&self.degrees));
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn column(&mut self, part: usize) -> usize {
        let index = self.parts.iter().position(|&known| known == part).unwrap_or_else(|| {
            self.parts.push(part);
            self.parts.len() - 1
        });
        self.add(Node::Leaf(Leaf::Read(self.n_reads + index)))
    }

    fn product(&mut self, mut factors: [usize; 2]) -> usize {
        loop {
            let [left, right] = factors.map(|factor| self.degrees[factor]);
            if left + right <= self.limit {
                return self.add(Node::Multiply(factors[0], factors[1]));
            }
            let higher = factors[usize::from(right > left)];
            let column = self.column(higher);
            factors = factors.map(|factor| if factor == higher { column } else { factor });
        }
    }

    fn power(&mut self, base: usize, exponent: u32) -> usize {
        if self.degrees[base].saturating_mul(exponent) <= self.limit {
            return self.add(Node::Power(base, exponent));
        }
        (0..exponent.ilog2()).rev().fold(base, |result, bit| {
            let square = self.product([result; 2]);
            if exponent >> bit & 1 == 1 { self.product([square, base]) } else { square }
        })
    }

    /// The stack is explicit since sums can be very long.
    fn root(&mut self, program: &Program, root: usize, limit: u32) -> usize {
        let mut path = vec![root];
        while let Some(&id) = path.last() {
            let operands = match program.nodes[id] {
                Node::Leaf(_) => vec![],
                Node::Negate(a) | Node::Power(a, _) => vec![a],
                Node::Add(a, b) | Node::Subtract(a, b) | Node::Multiply(a, b) => vec![a, b],
            };
            if let Some(&next) = operands.iter().find(|own| !self.lowered.contains_key(own)) {
                path.push(next);
                continue;
            }
            let new = Vec::from_iter(operands.iter().map(|own| self.lowered[own]));
            let node = match program.nodes[id] {
                leaf @ Node::Leaf(_) => self.add(leaf),
                Node::Negate(_) => self.add(Node::Negate(new[0])),
                Node::Add(..) => self.add(Node::Add(new[0], new[1])),
                Node::Subtract(..) => self.add(Node::Subtract(new[0], new[1])),
                Node::Multiply(..) => self.product([new[0], new[1]]),
                Node::Power(_, exponent) => self.power(new[0], exponent),
            };
            self.lowered.insert(id, node);
            path.pop();
        }
        let node = self.lowered[&root];
        if self.degrees[node] > limit { self.column(node) } else { node }
    }
}

fn name(name: String) -> Token {
    Token::Name { name, offset: 0 }
}

fn let_name(id: usize) -> String {
    format!("#node{id}")
}

fn token_of(leaf: Leaf, table: &Table, program: &Program) -> Token {
    let index = match leaf {
        Leaf::Integer(value) => return Token::Integer(value),
        Leaf::Public(index) => return name(table.public[index].clone()),
        Leaf::Read(index) => index,
    };
    let Some(read) = program.reads.get(index) else {
        return name(format!("#{}", index - program.reads.len() + 1));
    };
    let name = match read.source {
        Source::Column(index) => &table.columns[index],
        Source::Fixed(index) => table.fixed_columns().nth(index).expect("it was found").1,
        Source::First => "first",
        Source::Last => "last",
    };
    Token::Name { name: name.to_owned(), offset: read.offset }
}

fn lower(table: &mut Table, program: &Program, limit: u32, value_limit: u32) {
    let mut graph = Graph { limit, n_reads: program.reads.len(), ..Graph::default() };
    let at = |id| name(let_name(id));
    let mut root = |id, limit| Expression(vec![at(graph.root(program, id, limit))]);
    table.constraints = program.constraints.iter().map(|&id| root(id, limit)).collect();
    for (lookup, compiled) in table.lookups.iter_mut().zip(&program.lookups) {
        lookup.values = compiled.values.iter().map(|&id| root(id, value_limit)).collect();
        lookup.count = root(compiled.count, limit);
    }
    for (index, &part) in graph.parts.iter().enumerate() {
        let column = format!("#{}", index + 1);
        table.constraints.push(Expression(vec![name(column.clone()), at(part), Token::Subtract]));
        table.intermediates.push(Expression(vec![at(part)]));
        table.columns.push(column);
    }
    let tokens = |node: &Node| match *node {
        Node::Leaf(leaf) => vec![token_of(leaf, table, program)],
        Node::Add(a, b) => vec![at(a), at(b), Token::Add],
        Node::Subtract(a, b) => vec![at(a), at(b), Token::Subtract],
        Node::Multiply(a, b) => vec![at(a), at(b), Token::Multiply],
        Node::Negate(a) => vec![at(a), Token::Negate],
        Node::Power(a, exponent) => vec![at(a), Token::Power(exponent)],
    };
    let nodes = graph.nodes.iter().enumerate();
    table.lets = nodes.map(|(id, node)| (let_name(id), Expression(tokens(node)))).collect();
}
