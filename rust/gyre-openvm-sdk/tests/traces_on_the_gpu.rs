//! Traces in upstream's GPU memory. The program needs a GPU to start.

use std::sync::Arc;

use gyre_openvm::{ErrorKind, GyreGpuEngine};
use openvm_stark_backend::p3_air::{Air, AirBuilder, BaseAir, BaseAirWithPublicValues};
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::p3_matrix::Matrix;
use openvm_stark_backend::prover::{
    AirProvingContext, ColMajorMatrix, DeviceDataTransporter, ProvingContext,
};
use openvm_stark_backend::{PartitionedBaseAir, StarkEngine};
use openvm_stark_sdk::config::app_params_with_100_bits_security;
use openvm_stark_sdk::config::baby_bear_poseidon2::{BabyBearPoseidon2CpuEngine, F};

const LOG_ROWS: usize = 20;

struct Counter;

impl BaseAir<F> for Counter {
    fn width(&self) -> usize {
        1
    }
}

impl BaseAirWithPublicValues<F> for Counter {}

impl PartitionedBaseAir<F> for Counter {}

impl<B: AirBuilder<F = F>> Air<B> for Counter {
    fn eval(&self, builder: &mut B) {
        let main = builder.main();
        let [count, next] = [0, 1].map(|row| main.get(row, 0).expect("two rows"));
        builder.when_transition().assert_one(next - count);
    }
}

#[test]
fn a_broken_trace_is_explained_and_the_engine_goes_on() {
    let params = app_params_with_100_bits_security(LOG_ROWS);
    let engine = GyreGpuEngine::new(params.clone());
    let (proving_key, verifying_key) = engine.keygen(&[Arc::new(Counter)]);
    let key = engine.device().transport_pk_to_device(&proving_key);
    let prove = |counts: Vec<F>| {
        let trace = engine.device().transport_matrix_to_device(&ColMajorMatrix::new(counts, 1));
        engine.prove(&key, ProvingContext::new(vec![(0, AirProvingContext::simple(trace, vec![]))]))
    };

    let counts = Vec::from_iter((0..1 << LOG_ROWS).map(F::from_u32));
    let mut broken = counts.clone();
    broken[9] += F::ONE;
    let Err(error) = prove(broken) else { panic!("a broken trace was proved") };
    assert_eq!(error.kind, ErrorKind::Unsatisfied);
    assert!(error.message.contains("first on row 8"), "{error}");

    let verifier: BabyBearPoseidon2CpuEngine = StarkEngine::new(params);
    verifier.verify(&verifying_key, &prove(counts).unwrap()).unwrap();
}
