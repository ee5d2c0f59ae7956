//! Small questions about Rust's syntax.

use anyhow::{Result, bail};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, ExprLit, Lit};

/// Without spaces.
pub fn text_of(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string().replace(' ', "")
}

pub fn index_of(expression: &Expr) -> Result<usize> {
    let Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) = expression else {
        bail!("{} is no number", text_of(expression))
    };
    Ok(number.base10_parse()?)
}

/// The expressions within some syntax, outermost first, and the names that its patterns bind.
#[derive(Default)]
pub struct Contents<'a> {
    pub expressions: Vec<&'a Expr>,
    pub names: Vec<String>,
}

impl<'a> Contents<'a> {
    pub fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut contents = Self::default();
        visit(&mut contents);
        contents
    }

    pub fn find<T>(&self, pick: impl FnMut(&'a Expr) -> Option<T>) -> Option<T> {
        self.expressions.iter().copied().find_map(pick)
    }
}

impl<'a> Visit<'a> for Contents<'a> {
    fn visit_expr(&mut self, expression: &'a Expr) {
        self.expressions.push(expression);
        syn::visit::visit_expr(self, expression);
    }

    fn visit_pat_ident(&mut self, pattern: &'a syn::PatIdent) {
        self.names.push(pattern.ident.to_string());
    }
}
