//! Evaluates a hint's expressions.

use anyhow::{Context, Result, bail};
use cairo_program_runner_lib::{PROGRAM_INPUT, ProgramInput};
use cairo_vm::Felt252;
use cairo_vm::hint_processor::builtin_hint_processor::hint_utils::get_maybe_relocatable_from_var_name;
use cairo_vm::math_utils::signed_felt;
use cairo_vm::types::relocatable::{MaybeRelocatable, Relocatable};
use num_bigint::BigInt;
use rustpython_parser::ast::{BoolOp, Constant, Expr, ExprCall, ExprListComp, UnaryOp};

use super::value::Value;
use super::{Frame, is_named};

impl Frame<'_> {
    pub fn evaluate(&mut self, expression: &Expr) -> Result<Value> {
        self.spend(1)?;
        self.nested(|frame| frame.evaluate_here(expression))
    }

    fn evaluate_all(&mut self, expressions: &[Expr]) -> Result<Vec<Value>> {
        expressions.iter().map(|item| self.evaluate(item)).collect()
    }

    fn evaluate_here(&mut self, expression: &Expr) -> Result<Value> {
        Ok(match expression {
            Expr::Constant(literal) => match &literal.value {
                Constant::Int(number) => Value::integer(number.clone())?,
                Constant::Bool(truth) => Value::from(*truth),
                Constant::Str(text) => Value::Text(text.as_str().into()),
                _ => return Err(self.unknown(expression)),
            },
            Expr::Name(name) => self.variable(&name.id)?,
            Expr::Attribute(member) if is_named(&member.value, "ids") => {
                self.reference(&member.attr)?
            }
            Expr::Subscript(cell) if is_named(&cell.value, "memory") => {
                let address = self.evaluate(&cell.slice)?.pointer()?;
                self.vm
                    .get_maybe(&address)
                    .with_context(|| format!("{address} has no value"))?
                    .into()
            }
            Expr::Subscript(item) => {
                self.evaluate(&item.value)?.item(&self.evaluate(&item.slice)?)?
            }
            Expr::BinOp(pair) => {
                self.evaluate(&pair.left)?.combine(pair.op, &self.evaluate(&pair.right)?)?
            }
            Expr::UnaryOp(unary) => match (unary.op, self.evaluate(&unary.operand)?) {
                (UnaryOp::Not, value) => Value::from(!value.is_true()),
                (UnaryOp::USub, Value::Integer(number)) => Value::Integer(-number),
                _ => return Err(self.unknown(expression)),
            },
            Expr::Compare(chain) => {
                let mut left = self.evaluate(&chain.left)?;
                for (&operator, right) in chain.ops.iter().zip(&chain.comparators) {
                    let right = self.evaluate(right)?;
                    if !left.compare(operator, &right)? {
                        return Ok(false.into());
                    }
                    left = right;
                }
                true.into()
            }
            Expr::BoolOp(chain) => {
                let mut value = Value::Nothing;
                for operand in &chain.values {
                    value = self.evaluate(operand)?;
                    if value.is_true() == (chain.op == BoolOp::Or) {
                        break;
                    }
                }
                value
            }
            Expr::IfExp(choice) => {
                let holds = self.evaluate(&choice.test)?.is_true();
                self.evaluate(if holds { &choice.body } else { &choice.orelse })?
            }
            Expr::List(list) => Value::list(self.evaluate_all(&list.elts)?)?,
            Expr::Tuple(tuple) => Value::list(self.evaluate_all(&tuple.elts)?)?,
            Expr::ListComp(comprehension) => self.comprehension(comprehension)?,
            Expr::Call(call) if call.keywords.is_empty() => self.call(call)?,
            _ => return Err(self.unknown(expression)),
        })
    }

    fn variable(&mut self, name: &str) -> Result<Value> {
        let bound = self.bound.iter().rev().find(|(known, _)| known == name).map(|pair| &pair.1);
        if let Some(value) = bound.or_else(|| self.scopes.get_ref(name).ok()) {
            return Ok(value.clone());
        }
        Ok(match name {
            "ap" => Value::Pointer(self.vm.get_ap()),
            "fp" => Value::Pointer(self.vm.get_fp()),
            "PRIME" => Value::Integer(Felt252::prime().into()),
            PROGRAM_INPUT => self.program_input()?,
            _ => bail!("`{name}` is not defined"),
        })
    }

    /// The library's hints read it as text, so the parsed value is kept under another name.
    fn program_input(&mut self) -> Result<Value> {
        const PARSED: &str = "parsed program_input";
        if let Ok(value) = self.scopes.get(PARSED) {
            return Ok(value);
        }
        let Ok(ProgramInput::Json(text)) = self.scopes.get_ref(PROGRAM_INPUT) else {
            bail!("the program reads program_input, so it needs a file of JSON (--arguments)")
        };
        let json = serde_json::from_str(text).context("program_input is not JSON")?;
        let value = Value::from_json(&json)?;
        self.scopes.insert_value(PARSED, value.clone());
        Ok(value)
    }

    /// A member of `ids`: a reference, or else a constant of the innermost scope that has it.
    fn reference(&self, name: &str) -> Result<Value> {
        let hint = self.hint;
        let mut scopes = hint.accessible_scopes.iter().rev();
        let constant = scopes.find_map(|scope| hint.constants.get(&format!("{scope}.{name}")));
        if let Some(constant) = constant.filter(|_| !hint.ids_data.contains_key(name)) {
            // The compiler keeps a constant's sign, and a cell has none.
            return Ok(Value::Integer(signed_felt(*constant)));
        }
        self.require_single_cell(name)?;
        Ok(get_maybe_relocatable_from_var_name(name, self.vm, &hint.ids_data, &hint.ap_tracking)?
            .into())
    }

    fn comprehension(&mut self, comprehension: &ExprListComp) -> Result<Value> {
        let [each] = &comprehension.generators[..] else { return Err(self.unknown(comprehension)) };
        let (n_outer, mut results) = (self.bound.len(), Vec::new());
        'items: for item in self.items(&each.iter)?.iter() {
            self.bound.truncate(n_outer);
            self.assign(&each.target, item.clone(), true)?;
            for condition in &each.ifs {
                if !self.evaluate(condition)?.is_true() {
                    continue 'items;
                }
            }
            results.push(self.evaluate(&comprehension.elt)?);
        }
        self.bound.truncate(n_outer);
        Value::list(results)
    }

    fn call(&mut self, call: &ExprCall) -> Result<Value> {
        let arguments = self.evaluate_all(&call.args)?;
        let name = match &*call.func {
            Expr::Name(function) => function.id.to_string(),
            Expr::Attribute(method) if is_named(&method.value, "segments") => {
                format!("segments.{}", method.attr)
            }
            _ => return Err(self.unknown(call)),
        };
        Ok(match (name.as_str(), &arguments[..]) {
            ("len", [list]) => Value::Integer(list.items()?.len().into()),
            ("int" | "to_felt_or_relocatable", [number @ Value::Integer(_)])
            | ("to_felt_or_relocatable", [number @ Value::Pointer(_)]) => number.clone(),
            ("int", [Value::Text(text)]) => Value::parse(text, 10)?,
            ("int", [Value::Text(text), base]) => Value::parse(text, base.small()?)?,
            ("range", [end]) => self.range(0, end.small()?)?,
            ("range", [start, end]) => self.range(start.small()?, end.small()?)?,
            ("enumerate", [list]) => {
                let items = list.items()?;
                self.spend(items.len())?;
                let pair = |(i, item): (usize, &Value)| {
                    Value::list(vec![Value::Integer(i.into()), item.clone()])
                };
                Value::list(items.iter().enumerate().map(pair).collect::<Result<_>>()?)?
            }
            ("segments.add", []) => Value::Pointer(self.vm.add_memory_segment()),
            ("segments.gen_arg", [value]) => self.store(value)?.into(),
            ("segments.write_arg", [start, list]) => {
                Value::Pointer(self.write(start.pointer()?, list)?)
            }
            _ => return Err(self.unknown(call)),
        })
    }

    fn range(&mut self, start: i64, end: i64) -> Result<Value> {
        self.spend(end.saturating_sub(start).try_into().unwrap_or(0))?;
        Value::list((start..end).map(|i| Value::Integer(BigInt::from(i))).collect())
    }

    /// A list goes to a segment of its own.
    fn store(&mut self, value: &Value) -> Result<MaybeRelocatable> {
        let Value::List { .. } = value else { return value.cell() };
        let start = self.vm.add_memory_segment();
        self.write(start, value).map(|_| start.into())
    }

    /// Returns the address after the last item.
    fn write(&mut self, start: Relocatable, list: &Value) -> Result<Relocatable> {
        let items = list.items()?;
        self.spend(items.len())?;
        let cells = items.iter().map(|item| self.store(item)).collect::<Result<Vec<_>>>()?;
        Ok(self.vm.load_data(start, &cells)?)
    }
}
