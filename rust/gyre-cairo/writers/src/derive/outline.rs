//! What a table's file says around its writer: its kind, its input, and the tables that it feeds.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use syn::visit::Visit;
use syn::{Expr, ImplItem, Item, ItemFn, Stmt};

use super::syntax::{Contents, index_of, text_of};
use super::value::Type;
use crate::Kind;

pub struct Outline<'a> {
    pub name: String,
    pub kind: Kind,
    pub input: Type,
    pub n_extra_arguments: usize,
    /// For each list of inputs that a row fills, the table that takes it, and in which relation.
    pub wires: HashMap<String, (String, usize)>,
    pub function: &'a ItemFn,
}

impl<'a> Outline<'a> {
    /// Nothing if the table has no generated writer.
    pub fn of(name: &str, file: &'a syn::File) -> Result<Option<Self>> {
        let (mut function, mut input, mut first_field) = (None, Type::List(Vec::new()), None);
        // Cairo's tables collect their inputs in a generator, and a circuit's have none.
        let (mut statements, mut is_gate): (&[Stmt], _) = (&[], false);
        for item in &file.items {
            match item {
                Item::Fn(found) if found.sig.ident == "write_trace_simd" => function = Some(found),
                Item::Fn(found) if found.sig.ident == "write_trace" => {
                    (statements, is_gate) = (&found.block.stmts, true);
                }
                Item::Type(alias) if alias.ident == "PackedInputType" => {
                    input = Type::of(&alias.ty)?
                }
                Item::Struct(generator) if generator.ident == "ClaimGenerator" => {
                    first_field = generator.fields.iter().next();
                }
                Item::Impl(block) => {
                    for member in &block.items {
                        if let ImplItem::Fn(method) = member
                            && method.sig.ident == "write_trace"
                        {
                            statements = &method.block.stmts;
                        }
                    }
                }
                _ => {}
            }
        }
        let Some(function) = function else { return Ok(None) };
        let (kind, n_extra_arguments) = match is_gate {
            true => (Kind::Gate, 0),
            false => kind_of(first_field.context("it has no generator")?)?,
        };
        let mut wires = HashMap::new();
        for statement in statements {
            let Some((list, target)) = wire_in(statement)? else { continue };
            // Its inputs are numbered within one list.
            ensure!(!wires.values().any(|known| *known == target), "it feeds {target:?} twice");
            wires.insert(list, target);
        }
        Ok(Some(Self { name: name.into(), kind, input, n_extra_arguments, wires, function }))
    }
}

/// The generator's first field shows what it collects. Also returns the extra arguments' number.
fn kind_of(field: &syn::Field) -> Result<(Kind, usize)> {
    Ok(match (text_of(&field.ident).as_str(), &field.ty) {
        ("inputs", _) => (Kind::Opcode, 0),
        ("log_size", _) => (Kind::Builtin, 1),
        ("packed_inputs", _) => (Kind::Chained, 0),
        ("mults", syn::Type::Array(counts)) => {
            (Kind::Counted { key_columns: Vec::new() }, index_of(&counts.len)?)
        }
        ("mults", map) if text_of(map).starts_with("DashMap") => (Kind::Distinct, 1),
        (other, _) => bail!("a generator that keeps `{other}` is unknown"),
    })
}

/// For a statement that hands a list of inputs to a table.
fn wire_in(statement: &Stmt) -> Result<Option<(String, (String, usize))>> {
    let contents = Contents::of(|contents| contents.visit_stmt(statement));
    let call = contents.find(|part| match part {
        Expr::MethodCall(call) if call.method == "add_packed_inputs" => Some(call),
        _ => None,
    });
    let Some(call) = call else { return Ok(None) };
    let list = contents.find(|part| match part {
        Expr::Field(field) if text_of(&field.base) == "sub_component_inputs" => Some(&field.member),
        _ => None,
    });
    let table = text_of(&call.receiver).trim_end_matches("_state").into();
    let relation = index_of(call.args.last().context("a feed has no relation")?)?;
    Ok(Some((text_of(list.context("a feed has no list")?), (table, relation))))
}
