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
use cairo_vm::vm::errors::memory_errors::MemoryError;
use cairo_vm::vm::vm_core::VirtualMachine;
use rustpython_parser::ast::{Expr, Ranged, Stmt, Suite};
use rustpython_parser::{Mode, Parse, Tok, lexer};

use self::value::Value;
use super::is_host_full;

/// These two bound the depth of the stack.
const MOST_TOKENS: usize = 1000;
const MOST_DEPTH: usize = 50;
/// They make at most 40 MB.
const OPERATIONS_BETWEEN_CHECKS: usize = 1 << 16;

pub struct Interpreter {
    parsed: HashMap<String, Rc<Suite>>,
    /// How many more expressions the run's hints may evaluate, or items make, so that none is endless.
    n_operations_left: usize,
}

impl Interpreter {
    pub fn new(most_operations: usize) -> Self {
        Self { parsed: HashMap::new(), n_operations_left: most_operations }
    }

    /// The library knows the hints of upstream's test programs too, and some of those are lines that
    /// any program may have. It would keep their variables to itself.
    pub fn is_programs_own(&self, code: &str, scopes: &ExecutionScopes) -> bool {
        let mut words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
        (code.contains("program_input[") && !code.contains('\n'))
            || (!self.parsed.is_empty() && words.any(|word| scopes.get_ref::<Value>(word).is_ok()))
    }

    pub fn execute(
        &mut self,
        hint: &HintProcessorData,
        vm: &mut VirtualMachine,
        scopes: &mut ExecutionScopes,
    ) -> Result<(), HintError> {
        let mut run = || {
            let suite = self.parse(&hint.code)?;
            let (n_operations_left, bound) = (&mut self.n_operations_left, Vec::new());
            Frame { hint, vm, scopes, n_operations_left, bound, depth: 0 }.statements(&suite)
        };
        run().map_err(|cause| {
            HintError::CustomHint(format!("{cause:#}, in the hint\n{}", hint.code).into())
        })
    }

    fn parse(&mut self, code: &str) -> Result<Rc<Suite>> {
        if !self.parsed.contains_key(code) {
            let tokens = lexer::lex(code, Mode::Module).map_while(Result::ok);
            for (index, (token, _)) in tokens.enumerate() {
                ensure!(
                    index < MOST_TOKENS,
                    "Gyre interprets no hint of over {MOST_TOKENS} tokens"
                );
                // One is a single token, however deep the expressions in it.
                let is_formatted =
                    matches!(token, Tok::String { kind, .. } if kind.is_any_fstring());
                ensure!(!is_formatted, "Gyre interprets no f-string");
            }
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
    n_operations_left: &'a mut usize,
    /// The variables of the comprehensions that are being evaluated, which hide the others.
    bound: Vec<(String, Value)>,
    depth: usize,
}

impl Frame<'_> {
    fn unknown(&self, syntax: &impl Ranged) -> anyhow::Error {
        let text = self.hint.code[syntax.range()].lines().next().unwrap_or_default();
        anyhow::anyhow!("`{text}` is outside the part of Python that Gyre interprets")
    }

    fn spend(&mut self, count: usize) -> Result<()> {
        let left = self
            .n_operations_left
            .checked_sub(count)
            .context("the hints have passed the limit on steps")?;
        let is_due =
            left / OPERATIONS_BETWEEN_CHECKS != *self.n_operations_left / OPERATIONS_BETWEEN_CHECKS;
        ensure!(!(is_due && is_host_full()?), MemoryError::VecCapacityExceeded);
        *self.n_operations_left = left;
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
            Expr::Name(name) if ["ap", "fp", "PRIME"].contains(&name.id.as_str()) => {
                return Err(self.unknown(target));
            }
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
