//! A Cairo 0 hint is Python. cairo-vm knows the hints of StarkWare's libraries by their text, but a
//! program's own, such as those that read `program_input`, have to be interpreted. This is the part
//! of Python that they need. No value in it can be changed, and none reaches outside the run.

mod expression;
#[cfg(test)]
mod tests;
mod value;

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use cairo_vm::hint_processor::builtin_hint_processor::builtin_hint_processor_definition::HintProcessorData;
use cairo_vm::hint_processor::builtin_hint_processor::hint_utils::insert_value_from_var_name;
use cairo_vm::types::exec_scope::ExecutionScopes;
use cairo_vm::vm::errors::hint_errors::HintError;
use cairo_vm::vm::vm_core::VirtualMachine;
use rustpython_parser::ast::{Expr, Ranged, Stmt, Suite};
use rustpython_parser::{Mode, Parse, lexer};

use self::value::Value;

/// These two bound the depth of the stack.
const MOST_TOKENS: usize = 1000;
const MOST_DEPTH: usize = 50;

pub struct Interpreter {
    parsed: HashMap<String, Rc<Suite>>,
    /// Items that the run's hints may still go through or make, so that none is endless.
    n_items_left: usize,
}

impl Interpreter {
    pub fn new(most_items: usize) -> Self {
        Self { parsed: HashMap::new(), n_items_left: most_items }
    }

    pub fn execute(
        &mut self,
        hint: &HintProcessorData,
        vm: &mut VirtualMachine,
        scopes: &mut ExecutionScopes,
    ) -> Result<(), HintError> {
        let mut run = || {
            let suite = self.parse(&hint.code)?;
            let (n_items_left, bound) = (&mut self.n_items_left, Vec::new());
            Frame { hint, vm, scopes, n_items_left, bound, depth: 0 }.statements(&suite)
        };
        run().map_err(|cause| {
            HintError::CustomHint(format!("{cause:#}, in the hint\n{}", hint.code).into())
        })
    }

    fn parse(&mut self, code: &str) -> Result<Rc<Suite>> {
        if !self.parsed.contains_key(code) {
            let is_short =
                lexer::lex(code, Mode::Module).map_while(Result::ok).nth(MOST_TOKENS).is_none();
            ensure!(is_short, "Gyre interprets no hint of over {MOST_TOKENS} tokens");
            self.parsed.insert(code.into(), Rc::new(Suite::parse(code, "")?));
        }
        Ok(Rc::clone(&self.parsed[code]))
    }
}

/// One run of a hint. Its variables are those of the VM's scope, and so last from hint to hint.
struct Frame<'a> {
    hint: &'a HintProcessorData,
    vm: &'a mut VirtualMachine,
    scopes: &'a mut ExecutionScopes,
    n_items_left: &'a mut usize,
    /// The variables of the comprehensions that are being evaluated, which hide the others.
    bound: Vec<(String, Value)>,
    depth: usize,
}

impl Frame<'_> {
    fn unknown(&self, syntax: &impl Ranged) -> anyhow::Error {
        let text = self.hint.code[syntax.range()].lines().next().unwrap_or_default();
        anyhow::anyhow!("`{text}` is outside the part of Python that Gyre interprets")
    }

    fn spend(&mut self, n_items: usize) -> Result<()> {
        let left = self.n_items_left.checked_sub(n_items);
        *self.n_items_left = left.context("the hints' loops have passed the limit on steps")?;
        Ok(())
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(self.depth < MOST_DEPTH, "it is nested over {MOST_DEPTH} deep");
        self.depth += 1;
        work(self).inspect(|_| self.depth -= 1)
    }

    fn statements(&mut self, statements: &[Stmt]) -> Result<()> {
        self.nested(|frame| statements.iter().try_for_each(|statement| frame.statement(statement)))
    }

    fn statement(&mut self, statement: &Stmt) -> Result<()> {
        match statement {
            Stmt::Assign(assign) => {
                let value = self.evaluate(&assign.value)?;
                assign
                    .targets
                    .iter()
                    .try_for_each(|target| self.assign(target, value.clone(), false))
            }
            Stmt::AugAssign(assign) if assign.target.is_name_expr() => {
                let (old, operand) =
                    (self.evaluate(&assign.target)?, self.evaluate(&assign.value)?);
                self.assign(&assign.target, old.combine(assign.op, &operand)?, false)
            }
            Stmt::For(each) if each.orelse.is_empty() => {
                for item in self.items(&each.iter)?.iter() {
                    self.assign(&each.target, item.clone(), false)?;
                    self.statements(&each.body)?;
                }
                Ok(())
            }
            Stmt::If(choice) => {
                let holds = self.evaluate(&choice.test)?.is_true();
                self.statements(if holds { &choice.body } else { &choice.orelse })
            }
            Stmt::Assert(assertion) => {
                ensure!(self.evaluate(&assertion.test)?.is_true(), "an assertion failed");
                Ok(())
            }
            Stmt::Expr(call) => self.evaluate(&call.value).map(drop),
            Stmt::Pass(_) => Ok(()),
            _ => Err(self.unknown(statement)),
        }
    }

    fn items(&mut self, list: &Expr) -> Result<Rc<[Value]>> {
        let items = self.evaluate(list)?.items()?;
        self.spend(items.len())?;
        Ok(items)
    }

    /// With `binds`, a name is a comprehension's.
    fn assign(&mut self, target: &Expr, value: Value, binds: bool) -> Result<()> {
        match target {
            Expr::Name(name) if binds => self.bound.push((name.id.to_string(), value)),
            Expr::Name(name) => self.scopes.insert_value(name.id.as_str(), value),
            Expr::Tuple(targets) => {
                let items = value.items()?;
                if items.len() != targets.elts.len() {
                    bail!("{} values are unpacked into {}", items.len(), targets.elts.len());
                }
                for (target, item) in targets.elts.iter().zip(items.iter()) {
                    self.nested(|frame| frame.assign(target, item.clone(), binds))?;
                }
            }
            Expr::Attribute(member) if is_named(&member.value, "ids") => {
                self.require_single_cell(&member.attr)?;
                let HintProcessorData { ids_data, ap_tracking, .. } = self.hint;
                insert_value_from_var_name(
                    &member.attr,
                    value.cell()?,
                    self.vm,
                    ids_data,
                    ap_tracking,
                )?;
            }
            Expr::Subscript(cell) if is_named(&cell.value, "memory") => {
                let address = self.evaluate(&cell.slice)?.pointer()?;
                self.vm.insert_value(address, value.cell()?)?;
            }
            _ => return Err(self.unknown(target)),
        }
        Ok(())
    }

    /// cairo-vm would take a struct for its first member.
    fn require_single_cell(&self, name: &str) -> Result<()> {
        let kind = self.hint.ids_data.get(name).and_then(|known| known.cairo_type.as_deref());
        let is_cell = kind.is_none_or(|kind| kind == "felt" || kind.ends_with('*'));
        ensure!(is_cell, "ids.{name} is a struct, and Gyre interprets only felts and pointers");
        Ok(())
    }
}

fn is_named(expression: &Expr, name: &str) -> bool {
    matches!(expression, Expr::Name(found) if found.id.as_str() == name)
}
