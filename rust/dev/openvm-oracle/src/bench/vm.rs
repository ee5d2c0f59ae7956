//! The machine of `examples/vm`, run for as many loops as fit a height.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use harness::Protocol;
use harness::io::{Column, Instance};

use super::workload::{Workload, app_params};
use crate::statement::{Keys, Trace};
use crate::table_air::LastRow;

const STEPS_PER_LOOP: u32 = 5;
/// The input and the halt.
const OTHER_STEPS: u32 = 2;

/// A row of `program.csv`.
type Instruction = [u32; 10];

pub fn workload(example: &Path, log_rows: u32) -> Result<Workload> {
    let mut instance = Instance::load(example, Protocol::Swirl)?;
    let [Some(cpu), Some(program), Some(memory), Some(bytes)] = instance.tables.as_mut_slice()
    else {
        bail!("{} does not have the machine's four tables", example.display());
    };
    let instruction =
        |pc| program.fixed.iter().map(|column| column[pc]).collect::<Vec<_>>().try_into();
    let instructions = (0..program.rows()).map(instruction).collect::<Result<_, _>>();
    let mut machine = Machine {
        program: instructions.ok().context("an instruction has other fields")?,
        input: ((1 << log_rows) - OTHER_STEPS) / STEPS_PER_LOOP,
        output: 0,
        pc: 0,
        values: vec![0; memory.rows()],
        times: vec![0; memory.rows()],
        runs: vec![0; program.rows()],
        byte_uses: vec![0; bytes.rows()],
    };
    cpu.log_rows = log_rows;
    cpu.columns.fill(Column::new());
    for clock in 0..1 << log_rows {
        let row = machine.step(clock);
        cpu.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }
    program.columns = vec![machine.runs];
    memory.columns = vec![machine.values, machine.times];
    bytes.columns = vec![machine.byte_uses];
    instance.public =
        BTreeMap::from([("input".into(), machine.input), ("output".into(), machine.output)]);

    let keys = Keys::of_file(app_params(log_rows)?, &instance.air, example, LastRow::AsWritten)?;
    Ok(Workload { keys, traces: Trace::all_of(&instance)? })
}

struct Machine {
    program: Vec<Instruction>,
    input: u32,
    output: u32,
    pc: usize,
    /// Each word of memory, and the time of its last access.
    values: Column,
    times: Column,
    runs: Column,
    byte_uses: Column,
}

impl Machine {
    /// Returns the whole row of `cpu`, since `Instance` computes too slowly for millions of rows.
    fn step(&mut self, clock: u32) -> Vec<u32> {
        let field = Protocol::Swirl.field();
        let instruction = self.program[self.pc];
        let [_, is_input, is_addi, is_add, is_mul, is_jump, is_halt, dst, src, imm] = instruction;
        let (src_value, dst_value) = (self.values[src as usize], self.values[dst as usize]);
        let result = match [is_input, is_addi, is_add, is_mul] {
            [1, ..] => self.input,
            [_, 1, ..] => field.sum(src_value, imm),
            [.., 1, _] => field.sum(dst_value, src_value),
            [.., 1] => field.product(dst_value, src_value),
            _ => dst_value,
        };
        let is_taken = is_jump == 1 && src_value != 0;

        let mut row = Vec::with_capacity(32);
        row.push(clock);
        row.extend(instruction);
        let [src_gap, dst_gap] = [(src, 1), (dst, 2)].map(|(address, turn)| {
            let (address, time) = (address as usize, 2 * clock + turn);
            let last_time = std::mem::replace(&mut self.times[address], time);
            row.extend([self.values[address], last_time]);
            time - last_time - 1
        });
        row.extend([result, is_taken.into()]);
        // The computed columns follow, sorted by name.
        for value in [dst_gap, if is_taken { src_value - 1 } else { 0 }, src_gap] {
            row.extend(self.split_bytes(value));
        }

        self.values[dst as usize] = result;
        self.runs[self.pc] += 1;
        if is_halt == 1 {
            self.output = src_value;
        } else {
            self.pc = if is_taken { imm as usize } else { self.pc + 1 };
        }
        row
    }

    fn split_bytes(&mut self, value: u32) -> [u32; 3] {
        let parts = [0, 8, 16].map(|shift| value >> shift & 0xff);
        parts.iter().for_each(|&part| self.byte_uses[part as usize] += 1);
        parts
    }
}
