//! Builds *row programs*, from which Gyre's engine writes a table's rows on a GPU or the CPU. It
//! does not link the engine, so a build script can use it. `gyre-stwo` runs the programs, and
//! `docs/reference/witness.md` defines the language.

mod builder;

pub use builder::{Builder, Callee, Word};
use serde::{Deserialize, Serialize};

/// The numbers are the engine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u32)]
pub enum Opcode {
    Constant,
    Parameter,
    Row,
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
    Select,
    Slice,
    Join,
    FieldAdd,
    FieldSubtract,
    FieldMultiply,
    FieldInverse,
    FieldDot,
    FeltAdd,
    FeltSubtract,
    FeltMultiply,
    FeltDivide,
    WideAdd,
    WideSubtract,
    WideMultiply,
    WideDivide,
    Read,
    Count,
    Write,
    Store,
    Require,
    Call,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    pub opcode: Opcode,
    pub immediates: [u32; 2],
    pub operands: Vec<u32>,
}

/// Its values are numbered from 0: the arguments, and then each instruction's results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub n_arguments: u32,
    pub instructions: Vec<Instruction>,
    pub results: Vec<u32>,
}

/// A program, with a name for each number by which it refers to an array or a parameter.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The last is the row's.
    pub functions: Vec<Function>,
    pub arrays: Vec<String>,
    pub parameters: Vec<String>,
}
