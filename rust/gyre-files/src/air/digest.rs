//! The AIR's digest, as `docs/specification/transcript.md` specifies it.

use blake2::{Blake2s256, Digest};

use super::{Air, Expression, Lookup, Table, Token};
use crate::io::Encoder;

impl Air {
    pub(super) fn digest_as_it_stands(&self) -> [u8; 32] {
        let mut out = Encoder::default();
        out.list(&self.tables, write_table);
        Blake2s256::digest(out.bytes()).into()
    }
}

fn write_table(out: &mut Encoder, table: &Table) {
    out.string(&table.name);
    out.u32(table.rows.unwrap_or(0));
    out.u32(table.max_rows.unwrap_or(0));
    out.u32(table.optional.into());
    write_names(out, &table.columns);
    out.list(&table.cached, |out, group| write_names(out, group));
    out.list(&table.fixed, |out, group| {
        out.string(group.id.as_deref().unwrap_or(""));
        write_names(out, &group.columns);
    });
    write_names(out, &table.public);
    out.list(&table.lets, |out, (name, expression)| {
        out.string(name);
        write_expression(out, expression);
    });
    out.list(&table.constraints, write_expression);
    out.list(&table.lookups, write_lookup);
}

fn write_names(out: &mut Encoder, names: &[String]) {
    out.list(names, |out, name| out.string(name));
}

fn write_lookup(out: &mut Encoder, lookup: &Lookup) {
    out.string(&lookup.bus);
    out.u32(lookup.bus_number);
    out.list(&lookup.values, write_expression);
    write_expression(out, &lookup.count);
    out.u32(lookup.weight);
    out.u32(lookup.batch.map_or(0, |batch| batch + 1));
}

fn write_expression(out: &mut Encoder, expression: &Expression) {
    out.list(&expression.0, |out, token| match token {
        Token::Integer(value) => {
            out.u32(0);
            out.u64(*value);
        }
        Token::Name { name, offset } => {
            out.u32(1);
            out.string(name);
            out.u32(offset.cast_unsigned());
        }
        Token::Add => out.u32(2),
        Token::Subtract => out.u32(3),
        Token::Multiply => out.u32(4),
        Token::Negate => out.u32(5),
        Token::Power(exponent) => {
            out.u32(6);
            out.u32(*exponent);
        }
    });
}
