//! Plonky3's Keccak-f AIR, which reaches Gyre only as a key and a trace.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use harness::io::{Folder, json_file, npy};
use harness::random::rng_of_case;
use openvm_stark_backend::p3_air::{Air, AirBuilder, BaseAir, BaseAirWithPublicValues};
use openvm_stark_backend::p3_field::PrimeField32;
use openvm_stark_backend::prover::ColMajorMatrix;
use openvm_stark_backend::{PartitionedBaseAir, SystemParams};
use p3_keccak_air::{KeccakAir, NUM_KECCAK_COLS, NUM_ROUNDS, generate_trace_rows};
use rand::Rng as _;
use serde_json::json;

use crate::F;
use crate::statement::{Keys, Trace};

/// Gives Plonky3's AIR the traits that OpenVM asks for.
struct Keccak;

impl BaseAir<F> for Keccak {
    fn width(&self) -> usize {
        NUM_KECCAK_COLS
    }
}

impl BaseAirWithPublicValues<F> for Keccak {}

impl PartitionedBaseAir<F> for Keccak {}

impl<B: AirBuilder<F = F>> Air<B> for Keccak {
    fn eval(&self, builder: &mut B) {
        KeccakAir {}.eval(builder);
    }
}

pub fn keys(params: SystemParams) -> Result<Keys> {
    Keys::new(params, vec![(Arc::new(Keccak), false)])
}

/// As many permutations of random states as fit.
pub fn trace(log_rows: u32) -> Result<Trace> {
    let n_permutations = (1 << log_rows) / NUM_ROUNDS;
    ensure!(n_permutations > 0, "a permutation takes {NUM_ROUNDS} rows");
    let mut rng = rng_of_case(0, 0);
    let states = (0..n_permutations).map(|_| rng.r#gen()).collect();
    let common = ColMajorMatrix::from_row_major(&generate_trace_rows::<F>(states, 0));
    Ok(Trace { air_id: 0, cached: Vec::new(), common, public: Vec::new() })
}

/// Writes `traces/`, and an `air.json` that only names the columns.
pub fn write_instance(trace: &Trace, root: &Path) -> Result<()> {
    let names: Vec<String> = (0..NUM_KECCAK_COLS).map(|index| format!("c{index}")).collect();
    let table = json!({"name": "keccak", "columns": names});
    let air = json!({"gyre_air": 1, "protocol": "swirl", "secret": false, "tables": [table]});
    let canonical = |column: &[F]| column.iter().map(F::as_canonical_u32).collect();
    let columns: Vec<_> = names.into_iter().zip(trace.common.columns().map(canonical)).collect();
    let mut folder = Folder::default();
    folder.add("air.json", json_file(&air));
    folder.add("traces/keccak.npy", npy::format(&columns, true));
    folder.write(root).context("Keccak's inputs")
}
