//! The AIR file of `docs/reference/air.md`. Only well-formed files are in scope: Gyre's own tests cover its
//! refusals.

mod digest;
mod expression;
mod file;
mod program;

pub use expression::{Expression, Token};
pub use file::{Air, FixedGroup, Lookup, Table};
pub use program::{CompiledLookup, Leaf, Program, Read, Source};
