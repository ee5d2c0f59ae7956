//! The counts of 12-bit xors. They are too many for one column, so the operands' top two bits choose
//! among sixteen.

use cairo_air::components::verify_bitwise_xor_12::{
    EXPAND_BITS, LIMB_BITS, LOG_SIZE, N_MULT_COLUMNS,
};
use gyre_witness::{Builder, Opcode, Word};

use super::counts_of;

pub const NAME: &str = "verify_bitwise_xor_12";
pub const N_INPUT_WORDS: usize = 3;
pub const LOG_ROWS: u32 = LOG_SIZE;
/// The columns' counts lie one column after another.
pub const N_COUNTS: usize = N_MULT_COLUMNS << LOG_SIZE;

pub fn count(builder: &Builder, input: &[Word]) {
    let top = |operand: usize| builder.bits(&[input[operand]], LIMB_BITS, 32);
    let rest = |operand: usize| builder.bits(&[input[operand]], 0, LIMB_BITS);
    let column = builder.join(top(0), top(1), EXPAND_BITS);
    let row = builder.join(rest(0), rest(1), LIMB_BITS);
    builder.count(&counts_of(NAME), builder.join(column, row, LOG_SIZE), 0);
}

pub fn build(builder: &Builder) {
    let row = builder.apply(Opcode::Row, &[]);
    for column in 0..N_MULT_COLUMNS {
        let record = builder.join(builder.constant(column as u32), row, LOG_SIZE);
        builder.store(column, builder.read(&counts_of(NAME), record, 0));
    }
}
