//! Sorts a run's steps among the tables that prove them.

use cairo_vm::vm::trace::trace_entry::TraceEntry;
use rayon::prelude::*;
use stwo::core::fields::m31::M31;
use stwo_cairo_adapter::memory::Memory;
use stwo_cairo_adapter::opcodes::{CasmStatesByOpcode, StateTransitions};
use stwo_cairo_common::memory::MEMORY_ADDRESS_BOUND;
use stwo_cairo_common::prover_types::cpu::CasmState;

use super::segments::Segments;
use crate::Result;
use crate::memory::{Value, instruction_at, invalid_run, narrowed, value_at};
use crate::opcodes::{Opcode, lists_of};

const STEPS_IN_TASK: usize = 1 << 16;
const EXECUTION_SEGMENT: isize = 1;

// An instruction's flags.
const DST_FP: u32 = 1;
const OP0_FP: u32 = 1 << 1;
const OP1_IMMEDIATE: u32 = 1 << 2;
const OP1_FP: u32 = 1 << 3;
const OP1_AP: u32 = 1 << 4;
const ADD: u32 = 1 << 5;
const MULTIPLY: u32 = 1 << 6;
const JUMP: u32 = 1 << 7;
const JUMP_RELATIVE: u32 = 1 << 8;
const BRANCH: u32 = 1 << 9;
const AP_ADD: u32 = 1 << 10;
const AP_NEXT: u32 = 1 << 11;
const CALL: u32 = 1 << 12;
const RETURN: u32 = 1 << 13;
const ASSERT: u32 = 1 << 14;

const OP1_SOURCE: u32 = OP1_IMMEDIATE | OP1_FP | OP1_AP;
const ASSERT_SUM: u32 = ASSERT | ADD;
const ASSERT_PRODUCT: u32 = ASSERT | MULTIPLY;
const CALL_ABSOLUTE: u32 = CALL | JUMP;
const CALL_RELATIVE: u32 = CALL | JUMP_RELATIVE;

/// The last entry is the final state, which takes no step.
pub fn sort(
    trace: &[TraceEntry],
    segments: &Segments,
    memory: &Memory,
) -> Result<StateTransitions> {
    let state_of = |entry: &TraceEntry| {
        let register = |pointer| {
            segments.address_of(pointer).filter(|&at| (at as usize) < MEMORY_ADDRESS_BOUND).map(M31)
        };
        let in_stack = |offset| register((EXECUTION_SEGMENT, offset).into());
        match (register(entry.pc), in_stack(entry.ap), in_stack(entry.fp)) {
            (Some(pc), Some(ap), Some(fp)) => Ok(CasmState { pc, ap, fp }),
            _ => Err(invalid_run(format!("at {} a register is past any memory", entry.pc))),
        }
    };
    let sort_task = |entries: &[TraceEntry]| {
        let mut lists = vec![Vec::new(); Opcode::ALL.len()];
        for entry in entries {
            let state = state_of(entry)?;
            lists[Step::at(state, memory)?.opcode()? as usize].push(state);
        }
        Ok(lists)
    };
    let (last, steps) = trace.split_last().ok_or_else(|| invalid_run("it has no steps"))?;
    let sorted: Vec<_> = steps.par_chunks(STEPS_IN_TASK).map(sort_task).collect::<Result<_>>()?;
    let mut casm_states_by_opcode = CasmStatesByOpcode::default();
    lists_of(&mut casm_states_by_opcode).into_par_iter().enumerate().for_each(|(opcode, list)| {
        *list = Vec::from_iter(sorted.iter().map(|lists| &lists[opcode][..])).concat();
    });
    let (initial_state, final_state) = (state_of(&trace[0])?, state_of(last)?);
    Ok(StateTransitions { initial_state, final_state, casm_states_by_opcode })
}

/// Where an instruction finds its second operand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Op1 {
    /// In the word after it.
    Immediate,
    /// Near ap or fp.
    Direct,
    /// Near where the first operand points.
    Indirect,
    Other,
}

struct Step<'a> {
    state: CasmState,
    memory: &'a Memory,
    /// Of dst, op0 and op1.
    offsets: [i32; 3],
    flags: u32,
    extension: u32,
}

impl<'a> Step<'a> {
    fn at(state: CasmState, memory: &'a Memory) -> Result<Self> {
        let word = instruction_at(memory, state.pc.0)?;
        let offsets = [0, 16, 32].map(|shift| i32::from((word >> shift) as u16) - (1 << 15));
        let (flags, extension) = ((word >> 48) as u32 & 0x7fff, (word >> 63) as u32);
        Ok(Self { state, memory, offsets, flags, extension })
    }

    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// 0 is dst, 1 is op0, and 2 is an op1 that is not indirect.
    fn operand(&self, index: usize) -> Result<Value> {
        let base = match index {
            2 if self.has(OP1_IMMEDIATE) => self.state.pc,
            _ if self.has([DST_FP, OP0_FP, OP1_FP][index]) => self.state.fp,
            _ => self.state.ap,
        };
        value_at(self.memory, base.0.wrapping_add_signed(self.offsets[index]))
    }

    fn all_operands(&self, from: usize, holds: impl Fn(&Value) -> bool) -> Result<bool> {
        (from..3).try_fold(true, |all, index| Ok(all && holds(&self.operand(index)?)))
    }

    /// The forms that compilers emit have narrow tables of their own. The generic one takes the
    /// rest, some of which upstream's adapter refuses.
    fn opcode(&self) -> Result<Opcode> {
        use Op1::{Direct, Immediate, Indirect};
        let [dst, op0, op1] = self.offsets;
        let source = match self.flags & OP1_SOURCE {
            OP1_IMMEDIATE if op1 == 1 => Immediate,
            OP1_FP | OP1_AP => Direct,
            0 => Indirect,
            _ => Op1::Other,
        };
        // An operand that is not used is [fp - 1].
        let (no_dst, no_op0) = (dst == -1 && self.has(DST_FP), op0 == -1 && self.has(OP0_FP));
        let saves_frame = (dst, op0) == (0, 1) && !self.has(DST_FP | OP0_FP | AP_NEXT);
        let is_return =
            self.offsets == [-2, -1, -1] && self.flags == DST_FP | OP0_FP | OP1_FP | JUMP | RETURN;
        let action = self.flags & !(DST_FP | OP0_FP | OP1_SOURCE | AP_NEXT);
        Ok(match (self.extension, action, source) {
            (0, ..) if is_return => Opcode::Return,
            (0, ASSERT, Immediate) if no_op0 => Opcode::AssertImmediate,
            (0, ASSERT, Direct) if no_op0 => Opcode::Assert,
            (0, ASSERT, Indirect) => Opcode::AssertIndirect,
            (0, ASSERT_SUM, Immediate | Direct) if self.all_operands(0, is_small_term)? => {
                Opcode::SmallAdd
            }
            (0, ASSERT_SUM, Immediate | Direct) => Opcode::Add,
            (0, ASSERT_PRODUCT, Immediate | Direct) if self.all_operands(1, is_small_factor)? => {
                Opcode::SmallMultiply
            }
            (0, ASSERT_PRODUCT, Immediate | Direct) => Opcode::Multiply,
            (0, CALL_RELATIVE, Immediate) if saves_frame => Opcode::CallImmediate,
            (0, CALL_ABSOLUTE, Direct) if saves_frame => Opcode::Call,
            (0, BRANCH, Immediate) if no_op0 && self.operand(0)? == Value::default() => {
                Opcode::BranchNotTaken
            }
            (0, BRANCH, Immediate) if no_op0 => Opcode::BranchTaken,
            (0, JUMP_RELATIVE, Immediate) if no_dst && no_op0 => Opcode::JumpImmediate,
            (0, JUMP_RELATIVE, Direct) if no_dst && no_op0 => Opcode::JumpRelative,
            (0, JUMP, Direct) if no_dst && no_op0 => Opcode::Jump,
            (0, JUMP, Indirect) if no_dst => Opcode::JumpIndirect,
            (0, AP_ADD, Immediate | Direct) if no_dst && no_op0 && !self.has(AP_NEXT) => {
                Opcode::AddAp
            }
            (0, ..) => Opcode::Generic,
            (1 | 2, 0, Direct) => Opcode::Blake,
            (3, ASSERT_SUM | ASSERT_PRODUCT, Immediate | Direct) => Opcode::Qm31,
            _ => {
                return Err(invalid_run(format!(
                    "no table proves the instruction at {}",
                    self.state.pc
                )));
            }
        })
    }
}

/// From -2^29 - 1 to 2^29 - 1, modulo 2^251 + 17·2^192 + 1.
fn is_small_term(value: &Value) -> bool {
    const ONES: u32 = u32::MAX;
    match *value {
        [low, 0, 0, 0, 0, 0, 0, 0] => low < 1 << 29,
        [low, ONES, ONES, ONES, ONES, ONES, 0x10, 0x0800_0000] => !low < 1 << 29,
        [0, 0, 0, 0, 0, 0, 0x11, 0x0800_0000] => true,
        _ => false,
    }
}

fn is_small_factor(value: &Value) -> bool {
    narrowed(value, 36).is_some()
}
