//! Lists one run's tables, with their heights, parameters and arrays.

use std::collections::HashMap;
use std::mem;

use cairo_air::components::memory_address_to_id::MEMORY_ADDRESS_TO_ID_SPLIT;
use gyre_cairo_writers::Kind;
use gyre_stwo::Witness;
use gyre_witness::Builder;
use rayon::prelude::*;
use stwo_cairo_adapter::ProverInput;
use stwo_cairo_adapter::builtins::BuiltinSegments;
use stwo_cairo_adapter::memory::{EncodedMemoryValueId, Memory};
use stwo_cairo_common::memory::MEMORY_ADDRESS_BOUND;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::{
    MAX_SEQUENCE_LOG_SIZE, PreProcessedTraceVariant as Variant,
};

use super::link::{HEIGHT, N_ROWS, SEGMENT_START, first_input_of, shape_of_counts};
use super::memory_tables::{ADDRESS_TABLE, ADDRESSES, BIG, FIRST_VALUE, PUBLIC_TABLE, SMALL};
use super::records::{Record, Records};
use super::{WRITERS, counts_of, distinct, inputs_of, link, memory_tables, program, xor_table};
use crate::memory::invalid_run;
use crate::opcodes::{Opcode, lists_of};
use crate::tables::{LEAST_HEIGHT, NAMES, padded_height};
use crate::{Error, Result, builtins, preprocessed};

/// One table of a run. Only the big values may have several.
pub struct Part {
    pub table: &'static str,
    pub log_rows: u32,
    /// Of a builtin, and else 0.
    pub segment_start: u32,
    parameters: Vec<(String, usize)>,
}

#[derive(Default)]
pub struct Assembly {
    pub witness: Witness,
    pub parts: Vec<Part>,
    /// For each table, how many inputs the run and the tables so far give it.
    n_inputs: HashMap<&'static str, usize>,
    segment_starts: HashMap<&'static str, usize>,
}

impl Assembly {
    pub fn of(mut input: ProverInput, variant: Variant) -> Result<Self> {
        let mut assembly = Self::default();
        let lists = lists_of(&mut input.state_transitions.casm_states_by_opcode);
        assembly
            .add_inputs("verify_instruction", distinct::instructions(&lists, &input.memory)?)?;
        for (opcode, states) in Opcode::ALL.iter().zip(lists) {
            assembly.add_inputs(opcode.table(), Records { items: mem::take(states), first: 0 })?;
        }
        assembly.add_builtins(&input.builtin_segments, &input.memory.address_to_id, variant)?;
        let n_public = input.public_memory_addresses.len();
        assembly.witness.add_records(&inputs_of(PUBLIC_TABLE), 1, input.public_memory_addresses)?;
        assembly.add_part(PUBLIC_TABLE, n_public, padded_height(n_public), Vec::new())?;

        let Memory { address_to_id, f252_values, small_values, .. } = input.memory;
        let n_addresses = assembly.add_memory(ADDRESSES, address_to_id, 1)?;
        let n_big = assembly.add_memory(BIG.array, f252_values, 0)?;
        let n_small = assembly.add_memory(SMALL.array, small_values, 0)?;
        // Upstream's order has every table before those that it feeds.
        for &table in NAMES {
            if table == ADDRESS_TABLE {
                let height = padded_height(n_addresses.div_ceil(MEMORY_ADDRESS_TO_ID_SPLIT));
                assembly.add_part(table, n_addresses, height, Vec::new())?;
            } else if table == BIG.table {
                let most = 1 << MAX_SEQUENCE_LOG_SIZE;
                for first in (0..n_big).step_by(most) {
                    let height = padded_height(most.min(n_big - first));
                    assembly.add_part(table, n_big, height, vec![(FIRST_VALUE.into(), first)])?;
                }
            } else if table == SMALL.table {
                let parameters = vec![(FIRST_VALUE.into(), 0)];
                assembly.add_part(table, n_small, padded_height(n_small), parameters)?;
            } else {
                assembly.add_if_used(table)?;
            }
        }
        assembly.add_programs()?;
        Ok(assembly)
    }

    fn add_inputs(
        &mut self,
        table: &'static str,
        words: impl AsRef<[u32]> + Send + Sync + 'static,
    ) -> Result<()> {
        let writer = &WRITERS[table];
        let width = writer.n_input_words + usize::from(writer.kind == Kind::Distinct);
        self.n_inputs.insert(table, words.as_ref().len() / width);
        self.witness.add_records(&inputs_of(table), width, words)
    }

    fn add_builtins(
        &mut self,
        segments: &BuiltinSegments,
        ids: &[EncodedMemoryValueId],
        variant: Variant,
    ) -> Result<()> {
        for (table, n_cells) in builtins::tables(variant) {
            let Some(range) = segments.get_segment_by_name(table) else { continue };
            let segment = ids.get(range.begin_addr..range.stop_ptr).unwrap_or_default();
            let n_instances = segment.len() / n_cells;
            if segment.len() != n_cells * padded_height(n_instances) {
                return Err(invalid_run(format!(
                    "the segment of {table} must lie in its memory, and have a power of two of \
                     instances from {LEAST_HEIGHT} on"
                )));
            }
            self.n_inputs.insert(table, n_instances);
            self.segment_starts.insert(table, range.begin_addr);
            for (fed, _) in &WRITERS[table].feeds {
                if WRITERS.get(fed).is_some_and(|writer| writer.kind == Kind::Distinct) {
                    self.add_inputs(fed, distinct::instances(segment, n_cells))?;
                }
            }
        }
        Ok(())
    }

    /// Returns the number of its records.
    fn add_memory<T: Record + Send + Sync + 'static>(
        &mut self,
        array: &str,
        items: Vec<T>,
        first: usize,
    ) -> Result<usize> {
        let count = items.len().saturating_sub(first);
        self.witness.add_records(array, Records::<T>::WIDTH, Records { items, first })?;
        self.witness.add_zeros(&counts_of(array), count, 1)?;
        Ok(count)
    }

    fn add_if_used(&mut self, table: &'static str) -> Result<()> {
        let n_inputs = self.n_inputs.get(table).copied().unwrap_or(0);
        if let Some((n_records, width)) = shape_of_counts(table) {
            // Every claim has the range checks and the small xors, whether the run uses them or not.
            let is_xor_12 = table == xor_table::NAME;
            let is_always_there = table.starts_with("range_check") || table.starts_with("verify");
            if n_inputs == 0 && (is_xor_12 || !is_always_there) {
                return Ok(());
            }
            let height = if is_xor_12 { 1 << xor_table::LOG_ROWS } else { n_records };
            self.witness.add_zeros(&counts_of(table), n_records, width)?;
            return self.add_part(table, height, height, Vec::new());
        }
        let writer = &WRITERS[table];
        if n_inputs == 0 {
            return Ok(());
        }
        if writer.kind == Kind::Chained {
            self.witness.add_zeros(&inputs_of(table), n_inputs, writer.n_input_words)?;
        }
        let (height, mut parameters) = (padded_height(n_inputs), Vec::new());
        // Padding feeds other tables as any row does.
        for (fed, n_calls) in &writer.feeds {
            if WRITERS.get(fed).is_none_or(|writer| writer.kind != Kind::Distinct) {
                let n_fed = self.n_inputs.entry(fed).or_default();
                parameters.push((first_input_of(fed), *n_fed));
                *n_fed += n_calls * height;
            }
        }
        self.add_part(table, n_inputs, height, parameters)
    }

    fn add_part(
        &mut self,
        table: &'static str,
        n_rows: usize,
        height: usize,
        mut parameters: Vec<(String, usize)>,
    ) -> Result<()> {
        if n_rows.max(height) > MEMORY_ADDRESS_BOUND {
            let message =
                format!("the run is too long: {table} has over {MEMORY_ADDRESS_BOUND} rows");
            return Err(Error::invalid_input(message));
        }
        let start = self.segment_starts.get(table).copied().unwrap_or(0);
        let common = [(N_ROWS, n_rows), (HEIGHT, height), (SEGMENT_START, start)];
        parameters.extend(common.map(|(name, value)| (name.into(), value)));
        self.parts.push(Part {
            table,
            log_rows: height.ilog2(),
            segment_start: start as u32,
            parameters,
        });
        Ok(())
    }

    fn add_programs(&mut self) -> Result<()> {
        let programs =
            self.parts.par_iter().map(|part| program(part.table, |b| build(b, part.table)));
        for (part, program) in self.parts.iter().zip(programs.collect::<Result<Vec<_>>>()?) {
            preprocessed::add_arrays(&mut self.witness, &program)?;
            // A program reads none that overflows: a chained table that long was refused above.
            let parameters = part.parameters.iter().map(|(name, value)| (&name[..], *value as u32));
            self.witness.add_table(
                part.table,
                &program,
                part.log_rows,
                &Vec::from_iter(parameters),
            )?;
        }
        Ok(())
    }
}

pub fn build(builder: &Builder, table: &str) {
    match table {
        PUBLIC_TABLE => memory_tables::build_public_table(builder),
        ADDRESS_TABLE => memory_tables::build_address_table(builder),
        xor_table::NAME => xor_table::build(builder),
        _ if table == BIG.table => BIG.build(builder),
        _ if table == SMALL.table => SMALL.build(builder),
        _ => link::build(builder, table),
    }
}
