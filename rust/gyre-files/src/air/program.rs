//! A table's constraints and lookups as straight-line code, unoptimised, over any ring.

use std::collections::{HashMap, HashSet};
use std::ops::{Add, Mul, Neg, Sub};

use anyhow::{Context, Result, ensure};

use super::{Expression, Table, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Column(usize),
    /// Counted across the table's groups.
    Fixed(usize),
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Read {
    pub source: Source,
    pub offset: i32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Leaf {
    Integer(u64),
    /// An index into the table's `public`.
    Public(usize),
    /// An index into `Program::reads`.
    Read(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Leaf(Leaf),
    Add(usize, usize),
    Subtract(usize, usize),
    Multiply(usize, usize),
    Negate(usize),
    Power(usize, u32),
}

/// `values` and `count` index the result of `Program::evaluate`.
pub struct CompiledLookup {
    pub bus_number: u32,
    pub values: Vec<usize>,
    pub count: usize,
    pub value_degree: u32,
    pub count_degree: u32,
}

#[derive(Default)]
pub struct Program {
    pub(super) nodes: Vec<Node>,
    /// What the constraints and lookups mention, directly or through lets, without repeats.
    pub reads: Vec<Read>,
    /// Indices into the result of `evaluate`.
    pub constraints: Vec<usize>,
    pub constraint_degree: u32,
    pub lookups: Vec<CompiledLookup>,
    pub n_used_lets: usize,
}

impl Program {
    pub fn compile(table: &Table) -> Result<Self> {
        let mut compiler = Compiler {
            table,
            program: Program::default(),
            degrees: Vec::new(),
            lets: HashMap::new(),
        };
        for constraint in &table.constraints {
            let node = compiler.expression(constraint)?;
            let degree = &mut compiler.program.constraint_degree;
            *degree = compiler.degrees[node].max(*degree);
            compiler.program.constraints.push(node);
        }
        for lookup in &table.lookups {
            let values = lookup.values.iter().map(|value| compiler.expression(value));
            let values = values.collect::<Result<Vec<_>>>()?;
            let count = compiler.expression(&lookup.count)?;
            let value_degree = values.iter().map(|&node| compiler.degrees[node]).max();
            compiler.program.lookups.push(CompiledLookup {
                bus_number: lookup.bus_number,
                value_degree: value_degree.context("a lookup has no values")?,
                count_degree: compiler.degrees[count],
                values,
                count,
            });
        }
        compiler.program.n_used_lets =
            HashSet::<_>::from_iter(compiler.lets.keys().map(|own| own.0)).len();
        Ok(compiler.program)
    }

    /// The value of every node.
    pub fn evaluate<F>(&self, leaf: impl Fn(Leaf) -> F, power: impl Fn(F, u32) -> F) -> Vec<F>
    where
        F: Clone + Mul<Output = F> + Add<Output = F> + Sub<Output = F> + Neg<Output = F>,
    {
        let mut values: Vec<F> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let at = |index: usize| values[index].clone();
            let value = match *node {
                Node::Leaf(kind) => leaf(kind),
                Node::Add(a, b) => at(a) + at(b),
                Node::Subtract(a, b) => at(a) - at(b),
                Node::Multiply(a, b) => at(a) * at(b),
                Node::Negate(a) => -at(a),
                Node::Power(a, exponent) => power(at(a), exponent),
            };
            values.push(value);
        }
        values
    }

    /// The non-zero offsets at which `source` is read, ascending.
    pub fn shifts_of(&self, source: Source) -> Vec<i32> {
        let reads = self.reads.iter().filter(|read| read.source == source && read.offset != 0);
        let mut offsets: Vec<i32> = reads.map(|read| read.offset).collect();
        offsets.sort_unstable();
        offsets
    }

    pub fn reads_unshifted(&self, source: Source) -> bool {
        self.reads.contains(&Read { source, offset: 0 })
    }
}

struct Compiler<'a> {
    table: &'a Table,
    program: Program,
    degrees: Vec<u32>,
    /// By name and row offset. `None` while a let is being compiled, which exposes cycles.
    lets: HashMap<(&'a str, i32), Option<usize>>,
}

impl<'a> Compiler<'a> {
    /// Compiles the lets that it needs first. The stack is explicit since chains can be very long.
    fn expression(&mut self, expression: &'a Expression) -> Result<usize> {
        let table = self.table;
        let mut open = vec![(("", 0), expression, expression.0.iter())];
        loop {
            let (key, body, tokens) = open.last_mut().expect("the first entry returns");
            let needed = tokens.find_map(|token| match token {
                Token::Name { name, offset } => {
                    let key = (name.as_str(), key.1 + offset);
                    table
                        .lets
                        .get(name)
                        .filter(|_| !self.lets.contains_key(&key))
                        .map(|body| (key, body))
                }
                _ => None,
            });
            if let Some((key, body)) = needed {
                ensure!(open.len() <= table.lets.len(), "the let `{}` depends on itself", key.0);
                self.lets.insert(key, None);
                open.push((key, body, body.0.iter()));
                continue;
            }
            let (key, node) = (*key, self.tokens(body, key.1)?);
            open.pop();
            if open.is_empty() {
                return Ok(node);
            }
            self.lets.insert(key, Some(node));
        }
    }

    fn tokens(&mut self, expression: &'a Expression, shift: i32) -> Result<usize> {
        let mut stack = Vec::new();
        for token in &expression.0 {
            let mut pop = || stack.pop().expect("the parser emits operands first");
            let node = match token {
                Token::Integer(value) => self.push(Node::Leaf(Leaf::Integer(*value))),
                Token::Name { name, offset } => self.name(name, shift + offset)?,
                Token::Add | Token::Subtract | Token::Multiply => {
                    let (right, left) = (pop(), pop());
                    self.push(match token {
                        Token::Add => Node::Add(left, right),
                        Token::Subtract => Node::Subtract(left, right),
                        _ => Node::Multiply(left, right),
                    })
                }
                Token::Negate => self.push(Node::Negate(pop())),
                Token::Power(exponent) => self.push(Node::Power(pop(), *exponent)),
            };
            stack.push(node);
        }
        Ok(stack[0])
    }

    fn name(&mut self, name: &'a str, offset: i32) -> Result<usize> {
        let table = self.table;
        if let Some(known) = self.lets.get(&(name, offset)) {
            return known.with_context(|| format!("the let `{name}` depends on itself"));
        }
        if let Some(index) = table.public.iter().position(|public| public == name) {
            return Ok(self.push(Node::Leaf(Leaf::Public(index))));
        }
        let column = || table.columns.iter().position(|column| column == name);
        let fixed = || table.fixed_columns().position(|(_, column)| column == name);
        let (source, offset) = match (name, offset) {
            ("first", 0) | ("last", -1) => (Source::First, 0),
            ("last", 0) | ("first", 1) => (Source::Last, 0),
            _ => {
                let source = column().map(Source::Column).or_else(|| fixed().map(Source::Fixed));
                (source.with_context(|| format!("unknown name `{name}`"))?, offset)
            }
        };
        let read = Read { source, offset };
        let reads = &mut self.program.reads;
        let index = reads.iter().position(|known| *known == read).unwrap_or_else(|| {
            reads.push(read);
            reads.len() - 1
        });
        Ok(self.push(Node::Leaf(Leaf::Read(index))))
    }

    fn push(&mut self, node: Node) -> usize {
        self.degrees.push(node.degree(&self.degrees));
        self.program.nodes.push(node);
        self.degrees.len() - 1
    }
}

impl Node {
    /// `degrees` has those of its operands.
    pub(super) fn degree(self, degrees: &[u32]) -> u32 {
        match self {
            Node::Leaf(Leaf::Integer(_) | Leaf::Public(_)) => 0,
            Node::Leaf(Leaf::Read(_)) => 1,
            Node::Add(a, b) | Node::Subtract(a, b) => degrees[a].max(degrees[b]),
            Node::Multiply(a, b) => degrees[a].saturating_add(degrees[b]),
            Node::Negate(a) => degrees[a],
            Node::Power(a, exponent) => degrees[a].saturating_mul(exponent),
        }
    }
}
