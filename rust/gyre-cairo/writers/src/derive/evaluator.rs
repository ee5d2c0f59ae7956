//! Goes through a writer's statements, and records what they compute.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail, ensure};
use gyre_witness::{Builder, Callee, Word};
use syn::visit::Visit;
use syn::{Expr, ExprCall, ExprMethodCall, Lit, Member, Pat, Stmt, UnOp};

use super::outline::Outline;
use super::syntax::{Contents, index_of, text_of};
use super::value::{Scalar, Type, Value};
use super::{Answers, operations};
use crate::{Import, Kind};

const REGISTERS: [&str; 3] = ["pc", "ap", "fp"];

pub struct Evaluator<'a> {
    builder: &'a Builder,
    outline: &'a Outline<'a>,
    answers: &'a Answers,
    /// The row's index, and its enabler.
    row: [Word; 2],
    input: Value,
    variables: HashMap<String, Value>,
    /// The latest tuple of the table's own relation, which ends with its answer.
    own_lookup: Option<&'a Expr>,
    pub imports: Vec<Import>,
    pub feeds: BTreeMap<String, usize>,
    pub fixed_columns: Vec<String>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        builder: &'a Builder,
        outline: &'a Outline<'a>,
        answers: &'a Answers,
        arguments: &[Word],
    ) -> Self {
        let (row, mut rest) = ([arguments[0], arguments[1]], &arguments[2..]);
        let input = outline.input.take_words(&mut rest);
        let extra = match outline.kind {
            Kind::Builtin => Value::Scalar(Scalar::U32, rest[0]),
            Kind::Distinct => Value::Column(rest[0]),
            _ => Value::List(rest.iter().copied().map(Value::Column).collect()),
        };
        let parameters = Contents::of(|c| c.visit_signature(&outline.function.sig)).names;
        let extras =
            parameters.into_iter().filter(|p| p == "mults" || p.ends_with("_segment_start"));
        Self {
            builder,
            outline,
            answers,
            row,
            input,
            variables: extras.map(|name| (name, extra.clone())).collect(),
            own_lookup: None,
            imports: Vec::new(),
            feeds: BTreeMap::new(),
            fixed_columns: Vec::new(),
        }
    }

    /// Returns the words of the table's answer, if it has one.
    pub fn run(&mut self) -> Result<Vec<Word>> {
        let [statements @ .., Stmt::Expr(rows, _), Stmt::Expr(Expr::Tuple(_), None)] =
            &self.outline.function.block.stmts[..]
        else {
            bail!("the writer does not end with its loop and its results")
        };
        // These three only allocate.
        let allocates = |statement: &Stmt| {
            let Stmt::Local(local) = statement else { return false };
            let names = Contents::of(|contents| contents.visit_pat(&local.pat)).names;
            names
                .first()
                .is_some_and(|n| ["log_n_packed_rows", "log_size", "trace"].contains(&&**n))
        };
        statements.iter().filter(|s| !allocates(s)).try_for_each(|s| self.statement(s))?;
        self.run_loop(rows)?;

        let answer = self.answers.get(&self.outline.name);
        let Some(answer) = answer.filter(|_| self.outline.kind == Kind::Chained) else {
            return Ok(Vec::new());
        };
        let lookup = self.own_lookup.context("the table has no lookup of its own")?;
        let mut limbs = self.expression(lookup)?.words(self.builder)?;
        answer.take_last_limbs(self.builder, &mut limbs)?.words(self.builder)
    }

    fn run_loop(&mut self, rows: &'a Expr) -> Result<()> {
        let closure = match rows {
            Expr::MethodCall(call) if call.method == "for_each" => call.args.first(),
            _ => None,
        };
        let Some(Expr::Closure(closure)) = closure else { bail!("the writer has no loop") };
        let Expr::Block(body) = &*closure.body else { bail!("the loop has no block") };
        for name in Contents::of(|contents| contents.visit_pat(&closure.inputs[0])).names {
            let value = if name.ends_with("_input") { self.input.clone() } else { Value::Opaque };
            self.variables.insert(name, value);
        }
        body.block.stmts.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'a Stmt) -> Result<()> {
        let mut run = || match statement {
            Stmt::Local(syn::Local { pat: Pat::Ident(name), init: Some(init), .. }) => {
                let value = self.expression(&init.expr)?;
                self.variables.insert(name.ident.to_string(), value);
                Ok(())
            }
            // A gate's preprocessed columns, which only its lookups read.
            Stmt::Local(syn::Local { pat, init: Some(init), .. })
                if text_of(&init.expr).starts_with("preprocessed_columns.") =>
            {
                let names = Contents::of(|contents| contents.visit_pat(pat)).names;
                self.variables.extend(names.into_iter().map(|name| (name, Value::Opaque)));
                Ok(())
            }
            Stmt::Expr(Expr::Assign(assign), _) => self.assign(&assign.left, &assign.right),
            _ => bail!("this kind of statement is unknown"),
        };
        run().with_context(|| format!("in `{:.200}`", text_of(statement)))
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr) -> Result<()> {
        let text = text_of(target);
        if let Some(lookup) = text.strip_prefix("*lookup_data.") {
            // The engine computes lookups from the cells.
            if lookup.rsplit_once('_').is_some_and(|(relation, _)| relation == self.outline.name) {
                self.own_lookup = Some(value);
            }
            return Ok(());
        }
        let (list, index) = text.strip_suffix(']').and_then(|t| t.split_once('[')).unzip();
        let (Some(list), Some(Ok(index))) = (list, index.map(str::parse::<usize>)) else {
            bail!("{text} is unknown")
        };
        let value = self.expression(value)?;
        if list == "*row" {
            self.builder.store(index, value.as_m31()?);
            return Ok(());
        }
        let field = list.strip_prefix("*sub_component_inputs.");
        let wire = field.and_then(|field| self.outline.wires.get(field));
        let (table, relation) = wire.with_context(|| format!("{list} feeds no table"))?.clone();
        *self.feeds.entry(table.clone()).or_default() += 1;
        let mut arguments = vec![self.builder.constant(index.try_into()?)];
        arguments.extend(value.words(self.builder)?);
        self.call_import(Import::Feed { table, relation }, &arguments, 0);
        Ok(())
    }

    fn call_import(&mut self, import: Import, arguments: &[Word], n_results: usize) -> Vec<Word> {
        let index = self.imports.iter().position(|known| *known == import).unwrap_or_else(|| {
            self.imports.push(import);
            self.imports.len() - 1
        });
        self.builder.call(Callee { index: index as u32, n_results }, arguments)
    }

    /// `name` is the table's, in either of upstream's spellings.
    fn deduce(&mut self, name: &str, input: &'a Expr) -> Result<Value> {
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        let found = self.answers.iter().find(|(table, _)| plain(table) == plain(name));
        let (table, answer): (&String, &Type) =
            found.with_context(|| format!("the answer of {name} is unknown"))?;
        let arguments = self.expression(input)?.words(self.builder)?;
        let import = Import::Deduce { table: table.clone() };
        Ok(answer.take_words(&mut &self.call_import(import, &arguments, answer.n_words())[..]))
    }

    fn expression(&mut self, expression: &'a Expr) -> Result<Value> {
        match expression {
            Expr::Paren(inner) => self.expression(&inner.expr),
            Expr::Reference(inner) => self.expression(&inner.expr),
            Expr::Unary(inner) if matches!(inner.op, UnOp::Deref(_)) => {
                self.expression(&inner.expr)
            }
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => {
                Ok(Value::Literal(number.base10_parse()?))
            }
            Expr::Path(path) => {
                let name = text_of(path);
                self.variables.get(&name).cloned().with_context(|| format!("{name} is unknown"))
            }
            Expr::Array(array) => self.list(&array.elems).map(Value::List),
            Expr::Tuple(tuple) => self.list(&tuple.elems).map(Value::List),
            Expr::Struct(state)
                if state.fields.iter().map(|f| text_of(&f.member)).eq(REGISTERS) =>
            {
                self.list(state.fields.iter().map(|field| &field.expr)).map(Value::List)
            }
            Expr::Index(index) if text_of(&index.index) == "row_index" => {
                match self.expression(&index.expr)? {
                    Value::Opaque => Ok(Value::Opaque),
                    other => bail!("{other:?} has no rows"),
                }
            }
            Expr::Index(index) => self.item(&index.expr, index_of(&index.index)?),
            Expr::Field(field) => {
                let index = match &field.member {
                    Member::Unnamed(index) => Some(index.index as usize),
                    Member::Named(name) => REGISTERS.iter().position(|known| name == known),
                };
                self.item(&field.base, index.context("the field is unknown")?)
            }
            Expr::Binary(binary) => {
                let (a, b) = (self.expression(&binary.left)?, self.expression(&binary.right)?);
                operations::binary(self.builder, &binary.op, &a, &b)
            }
            Expr::Call(call) => self.function_call(call),
            Expr::MethodCall(call) => self.method_call(call),
            _ => bail!("the expression {:.80} is unknown", text_of(expression)),
        }
    }

    fn list(&mut self, items: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<Value>> {
        items.into_iter().map(|item| self.expression(item)).collect()
    }

    fn item(&mut self, list: &'a Expr, index: usize) -> Result<Value> {
        match self.expression(list)? {
            Value::List(mut items) if index < items.len() => Ok(items.swap_remove(index)),
            other => bail!("{other:?} has no item {index}"),
        }
    }

    fn function_call(&mut self, call: &'a ExprCall) -> Result<Value> {
        let (Expr::Path(function), 1) = (&*call.func, call.args.len()) else {
            bail!("the call of {} is unknown", text_of(&call.func))
        };
        let (name, argument) = (text_of(function), &call.args[0]);
        match name.as_str() {
            "Seq::new" => return Ok(Value::Column(self.row[0])),
            "Enabler::new" => return Ok(Value::Column(self.row[1])),
            _ => {}
        }
        match name.strip_prefix("Packed").and_then(|name| name.strip_suffix("::deduce_output")) {
            Some(table) => self.deduce(table, argument),
            None => operations::function(self.builder, &function.path, self.expression(argument)?),
        }
    }

    fn method_call(&mut self, call: &'a ExprMethodCall) -> Result<Value> {
        let method = call.method.to_string();
        match (method.as_str(), call.args.first()) {
            ("deduce_output", Some(input)) => {
                self.deduce(text_of(&call.receiver).trim_end_matches("_state"), input)
            }
            ("get_column", Some(id)) => {
                let id = Contents::of(|contents| contents.visit_expr(id)).find(|part| match part {
                    Expr::Lit(syn::ExprLit { lit: Lit::Str(id), .. }) => Some(id.value()),
                    _ => None,
                });
                self.fixed_columns.push(id.context("the column has no name")?);
                Ok(Value::Opaque)
            }
            // Every row has its count.
            ("unwrap_or", Some(default)) => {
                ensure!(text_of(default) == "&PackedM31::zero()", "the default is unknown");
                self.expression(&call.receiver)
            }
            _ => {
                let (receiver, rest) = (self.expression(&call.receiver)?, self.list(&call.args)?);
                operations::method(self.builder, &receiver, &method, &rest)
            }
        }
    }
}
