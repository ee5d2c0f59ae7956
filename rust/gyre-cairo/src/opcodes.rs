//! The tables that prove a run's steps, and the lists of states that a prover input has for them.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use rayon::prelude::*;
use stwo_cairo_adapter::opcodes::CasmStatesByOpcode;
use stwo_cairo_common::prover_types::cpu::CasmState;

macro_rules! opcodes {
    ($($variant:ident $table:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode {
            $($variant,)*
        }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn table(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($table),)*
                }
            }
        }

        /// In the order of `Opcode::ALL`.
        pub fn lists_of(states: &mut CasmStatesByOpcode) -> Vec<&mut Vec<CasmState>> {
            vec![$(&mut states.$table,)*]
        }
    };
}

opcodes! {
    Add add_opcode
    SmallAdd add_opcode_small
    AddAp add_ap_opcode
    Assert assert_eq_opcode
    AssertImmediate assert_eq_opcode_imm
    AssertIndirect assert_eq_opcode_double_deref
    Blake blake_compress_opcode
    Call call_opcode_abs
    CallImmediate call_opcode_rel_imm
    Generic generic_opcode
    BranchNotTaken jnz_opcode_non_taken
    BranchTaken jnz_opcode_taken
    Jump jump_opcode_abs
    JumpIndirect jump_opcode_double_deref
    JumpRelative jump_opcode_rel
    JumpImmediate jump_opcode_rel_imm
    Multiply mul_opcode
    SmallMultiply mul_opcode_small
    Qm31 qm_31_add_mul_opcode
    Return ret_opcode
}

pub type PcCounts = HashMap<u32, usize, RandomState>;

/// How many of the states have each pc.
pub fn count_pcs(lists: &[&mut Vec<CasmState>]) -> PcCounts {
    const STATES_IN_TASK: usize = 1 << 16;
    let count = |states: &[CasmState]| {
        let mut counts = PcCounts::default();
        states.iter().for_each(|state| *counts.entry(state.pc.0).or_default() += 1);
        counts
    };
    let tasks = lists.par_iter().flat_map(|list| list.par_chunks(STATES_IN_TASK));
    tasks.map(count).reduce(PcCounts::default, |mut counts, more| {
        more.into_iter().for_each(|(pc, count)| *counts.entry(pc).or_default() += count);
        counts
    })
}
