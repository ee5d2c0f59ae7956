//! Synthetic tables with the shapes of one segment of a profiled Ethereum block.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use harness::Protocol;
use openvm_stark_backend::interaction::{BusIndex, InteractionBuilder};
use openvm_stark_backend::p3_air::{Air, BaseAir, BaseAirWithPublicValues};
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::p3_matrix::Matrix;
use openvm_stark_backend::prover::ColMajorMatrix;
use openvm_stark_backend::{AirRef, PartitionedBaseAir};
use rayon::prelude::*;
use serde::Deserialize;

use super::workload::{Workload, app_params};
use crate::statement::{Keys, Trace};
use crate::{Config, F};

const FULL_LOG_ROWS: u32 = 22;
/// A bus of an AIR file has tuples of one length, so each bus stands for this many.
const LENGTHS_PER_BUS: usize = 128;

#[derive(Deserialize)]
struct Segment {
    airs: Vec<Shape>,
}

#[derive(Deserialize)]
struct Shape {
    log_height: u32,
    width: Width,
    num_constraints: usize,
    max_constraint_degree: usize,
    buses: BTreeSet<u32>,
    interaction_message_lens: Vec<usize>,
    interaction_count_weights: Vec<u32>,
}

#[derive(Deserialize)]
struct Width {
    common_main: usize,
}

pub fn n_segments(profile: &Path) -> Result<usize> {
    let text = fs::read_to_string(profile).with_context(|| profile.display().to_string())?;
    Ok(text.lines().count())
}

/// Below 2^22 rows, every table shrinks by the same factor.
pub fn workload(profile: &Path, segment: usize, log_rows: u32) -> Result<Workload> {
    ensure!(log_rows <= FULL_LOG_ROWS, "reth has at most 2^{FULL_LOG_ROWS} rows");
    let place = || format!("{}, segment {segment}", profile.display());
    let text = fs::read_to_string(profile).with_context(place)?;
    let line = text.lines().nth(segment).context("no such line").with_context(place)?;
    let Segment { airs: shapes } = serde_json::from_str(line).with_context(place)?;

    let mut params = app_params(log_rows)?;
    let (mut airs, mut traces): (Vec<(AirRef<Config>, bool)>, _) = (Vec::new(), Vec::new());
    for (air_id, shape) in shapes.into_iter().enumerate() {
        shape.validate().with_context(place)?;
        params.max_constraint_degree = params.max_constraint_degree.max(shape.degree());
        let full = shape.log_height.min(FULL_LOG_ROWS);
        let common =
            random_trace(shape.width(), full.saturating_sub(FULL_LOG_ROWS - log_rows).max(1));
        traces.push(Trace { air_id, cached: Vec::new(), common, public: Vec::new() });
        airs.push((Arc::new(shape), false));
    }
    Ok(Workload { keys: Keys::new(params, airs)?, traces })
}

/// Column 0 is zero. It is every count, and a factor of every constraint.
fn random_trace(width: usize, log_rows: u32) -> ColMajorMatrix<F> {
    let cell = |index: usize| match (index >> log_rows, index % (1 << log_rows)) {
        (0, _) => F::ZERO,
        (column, row) => F::from_u32(Protocol::Swirl.field().reduce(scramble(column, row))),
    };
    ColMajorMatrix::new((0..width << log_rows).into_par_iter().map(cell).collect(), width)
}

/// As `src/gyre/cli/bench/reth_workload.cpp` has it. The benchmark compares the traces'
/// commitments.
fn scramble(column: usize, row: usize) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let spread = ((column as u64) << 32 | row as u64).wrapping_mul(GOLDEN_RATIO);
    (spread ^ spread >> 32).wrapping_mul(GOLDEN_RATIO) >> 32
}

impl Shape {
    fn validate(&self) -> Result<()> {
        let lengths = &self.interaction_message_lens;
        ensure!(lengths.len() == self.interaction_count_weights.len(), "a lookup has no weight");
        ensure!(lengths.is_empty() || !self.buses.is_empty(), "a lookup has no bus");
        ensure!(lengths.iter().all(|&length| length < LENGTHS_PER_BUS), "a message is too long");
        ensure!(self.buses.len() * LENGTHS_PER_BUS <= 1 << BusIndex::BITS, "too many buses");
        Ok(())
    }

    fn degree(&self) -> usize {
        self.max_constraint_degree.max(1)
    }
}

impl BaseAir<F> for Shape {
    fn width(&self) -> usize {
        let longest = self.interaction_message_lens.iter().copied().fold(0, usize::max);
        self.width.common_main.max(longest + 1)
    }
}

impl BaseAirWithPublicValues<F> for Shape {}

impl PartitionedBaseAir<F> for Shape {}

impl<B: InteractionBuilder<F = F>> Air<B> for Shape {
    fn eval(&self, builder: &mut B) {
        let (window, width) = (builder.main(), self.width());
        // Places count along this row and then along the next.
        let cell = |place: usize| -> B::Expr {
            window.get(place / width, place % width).expect("the cell is in the window").into()
        };
        for constraint in 0..self.num_constraints {
            let digit = |place| constraint / (2 * width).pow(place) % (2 * width);
            let later_factors = (1..self.degree() as u32).map(digit).map(cell);
            builder.assert_zero(later_factors.fold(cell(digit(0)), |product, next| product * next));
        }
        let lookups = self.interaction_message_lens.iter().zip(&self.interaction_count_weights);
        for (index, (&length, &weight)) in lookups.enumerate() {
            let bus = index % self.buses.len() * LENGTHS_PER_BUS + length;
            let count = if index % 2 == 0 { cell(0) } else { -cell(0) };
            builder.push_interaction(bus as BusIndex, (1..=length).map(cell), count, weight);
        }
    }
}
