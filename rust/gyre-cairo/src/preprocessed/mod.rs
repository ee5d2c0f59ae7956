//! The preprocessed columns, which are the same for every program. The device writes them, from
//! programs that follow from their ids.

pub mod constants;
pub mod pedersen;
mod roots;

use gyre_stwo::{RowProgram, Witness};
use gyre_witness::{Builder, Opcode};
pub use roots::{known_root, root_of_words};
use stwo::prover::backend::Column as _;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;
use stwo_cairo_common::prover_types::cpu::{FELT252_BITS_PER_WORD, FELT252_N_WORDS};

use crate::Result;
use crate::witness::program;

/// What a column's cell is, given its row's index.
#[derive(Clone, Copy)]
pub enum Column {
    /// Some of the index's bits.
    Digit { first: u32, n_bits: u32 },
    /// The xor of its two halves.
    Xor { n_bits: u32 },
    /// A limb of the coordinates of a point.
    Point { table: &'static pedersen::Table, limb: usize },
    /// One of a few constants, which upstream lists.
    Listed,
}

impl Column {
    pub fn of(id: &str) -> Self {
        let numbers = Vec::from_iter(id.split('_').filter_map(|part| part.parse::<u32>().ok()));
        let name = id.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
        match (name, &numbers[..]) {
            ("seq_", &[n_bits]) => Self::Digit { first: 0, n_bits },
            ("range_check_", [widths @ .., index]) => {
                let index = *index as usize;
                Self::Digit { first: widths[index + 1..].iter().sum(), n_bits: widths[index] }
            }
            ("bitwise_xor_", &[n_bits, 0]) => Self::Digit { first: n_bits, n_bits },
            ("bitwise_xor_", &[n_bits, 1]) => Self::Digit { first: 0, n_bits },
            ("bitwise_xor_", &[n_bits, 2]) => Self::Xor { n_bits },
            ("pedersen_points_", &[limb]) => {
                Self::Point { table: &pedersen::WIDE, limb: limb as usize }
            }
            ("pedersen_points_small_", &[limb]) => {
                Self::Point { table: &pedersen::NARROW, limb: limb as usize }
            }
            _ => Self::Listed,
        }
    }

    pub fn n_index_bits(self) -> u32 {
        if let Self::Digit { n_bits, .. } = self { n_bits } else { 0 }
    }
}

/// A table for each height.
pub fn witness(variant: Variant) -> Result<Witness> {
    let (trace, mut witness) = (variant.to_preprocessed_trace(), Witness::default());
    for columns in trace.columns.chunk_by(|a, b| a.log_size() == b.log_size()) {
        let ids = Vec::from_iter(columns.iter().map(|column| column.id().id));
        for (column, id) in columns.iter().zip(&ids) {
            if let Column::Listed = Column::of(id) {
                let cells = column.gen_column_simd().values.to_cpu();
                witness.add_records(id, 1, Vec::from_iter(cells.iter().map(|cell| cell.0)))?;
            }
        }
        let program = program(&ids.join(" "), |builder| build(builder, &ids))?;
        add_arrays(&mut witness, &program)?;
        witness.add_table(&ids[0], &program, columns[0].log_size(), &[])?;
    }
    Ok(witness)
}

/// Adds the arrays of constants and points that the program names, unless the witness has them.
pub fn add_arrays(witness: &mut Witness, program: &RowProgram) -> Result<()> {
    for name in program.arrays() {
        if witness.has_array(name) {
            continue;
        }
        if let Some((width, words)) = constants::records(name) {
            witness.add_records(name, width, words)?;
        } else if let Some(table) = pedersen::Table::find(name) {
            witness.add_records(name, pedersen::WORDS_IN_POINT, table.summands())?;
        }
    }
    Ok(())
}

fn build(builder: &Builder, ids: &[String]) {
    const LIMB_BITS: u32 = FELT252_BITS_PER_WORD as u32;
    let row = builder.apply(Opcode::Row, &[]);
    for (index, id) in ids.iter().enumerate() {
        let cell = match Column::of(id) {
            Column::Digit { first, n_bits } => builder.bits(&[row], first, n_bits),
            Column::Xor { n_bits } => builder
                .apply(Opcode::Xor, &[0, n_bits].map(|first| builder.bits(&[row], first, n_bits))),
            // The builder computes the point only once.
            Column::Point { table, limb } => {
                let point = table.point(builder, row);
                let coordinates = point.split_at(point.len() / 2);
                let coordinate = if limb < FELT252_N_WORDS { coordinates.0 } else { coordinates.1 };
                builder.bits(coordinate, (limb % FELT252_N_WORDS) as u32 * LIMB_BITS, LIMB_BITS)
            }
            Column::Listed => builder.read(id, row, 0),
        };
        builder.store(index, cell);
    }
}
