//! stwo-cairo writes each of its tables with a generated Rust function, a *writer*, whose body
//! computes one row without branches. This crate evaluates such a body on symbols, and so derives a
//! row function that Gyre's devices can run. Syntax that it does not know is an error.
//!
//! A row meets other tables in two ways. It *feeds* a table the inputs of a row or of a count, and
//! it *deduces* what a table would answer. Both become calls, which `gyre-cairo` links.

#[cfg(feature = "derive")]
mod derive;

#[cfg(feature = "derive")]
pub use derive::{SourceFile, derive_writers};
use gyre_witness::Function;
use serde::{Deserialize, Serialize};

/// Where a table's rows come from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// One for each step of the run.
    Opcode,
    /// One for each instance in a segment of memory. The extra argument is the segment's start.
    Builtin,
    /// One for each distinct input that it is fed. The extra argument is that input's count.
    Distinct,
    /// One for each input that it is fed.
    Chained,
    /// One for each gate of a circuit, whose wires' values are the input.
    Gate,
    /// Those of some preprocessed columns, which have the inputs. The extra arguments are a row's
    /// counts, one for each relation.
    Counted { key_columns: Vec<String> },
}

/// What a row function calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Import {
    /// It takes the table's input, and gives its answer.
    Deduce { table: String },
    /// It takes the number of this call among the row's, and then the table's input.
    Feed { table: String, relation: usize },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Writer {
    pub kind: Kind,
    /// An integer of 252 bits takes eight of them, and anything else one.
    pub n_input_words: usize,
    /// Its arguments are the row's index, 0 on padding and else 1, the input, and the extra ones of
    /// its kind. A chained table's gives its answer, if it has one.
    pub function: Function,
    /// A call's immediate is an index in these.
    pub imports: Vec<Import>,
    /// The tables that a row feeds, and how many times.
    pub feeds: Vec<(String, usize)>,
}
