use gyre_openvm::{Error, ErrorKind, check};
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::p3_matrix::dense::RowMajorMatrix;
use openvm_stark_backend::prover::{MultiRapProver, OpeningProver, Prover, TraceCommitter};
use openvm_stark_backend::{FiatShamirTranscript, StarkEngine};
use openvm_stark_sdk::config::baby_bear_poseidon2::F;

use crate::statement::{CACHED_SENDER, FIBONACCI, PREPROCESSED, SENDER, Statement, Traces};

/// Both ways of proving must fail, and leave the engine fit for the next proof.
fn failure(statement: &Statement, change: impl Fn(&mut Traces)) -> Error {
    let changed = || {
        let mut traces = statement.traces();
        change(&mut traces);
        traces
    };
    let error = statement.engine.prove(&statement.key, changed()).unwrap_err();
    let in_steps = statement.engine.prover().prove(&statement.key, changed()).unwrap_err();
    assert_eq!(in_steps.kind, error.kind, "{in_steps}");
    if error.kind == ErrorKind::Unsatisfied {
        assert_eq!(in_steps.message, error.message);
        assert_eq!(check(&statement.key, &changed()).unwrap_err().message, error.message);
    }
    statement.prove();
    error
}

#[track_caller]
fn assert_says(error: &Error, kind: ErrorKind, part: &str) {
    assert!(error.kind == kind && error.message.contains(part), "{error:?}");
}

#[test]
fn a_broken_constraint_is_reported_by_air_and_row() {
    let statement = Statement::mixture(4);
    check(&statement.key, &statement.traces()).unwrap();
    let error = failure(&statement, |traces| {
        traces.per_trace[FIBONACCI].1.common_main.values[2 * 9] += F::ONE;
    });
    let finding = "table '0-FibonacciAir', constraint 3 fails on 1 of 16 rows, first on row 8";
    assert_says(&error, ErrorKind::Unsatisfied, finding);

    let error = failure(&statement, |traces| {
        traces.per_trace[PREPROCESSED].1.public_values[2] += F::ONE;
    });
    assert_says(&error, ErrorKind::Unsatisfied, "table '5-FibonacciSelectorAir', constraint");
    assert_says(&error, ErrorKind::Unsatisfied, "first on row 15");
}

#[test]
fn an_unbalanced_bus_is_reported_by_tuple_and_row() {
    let error = failure(&Statement::mixture(2), |traces| {
        traces.per_trace[CACHED_SENDER].1.common_main.values[3] += F::ONE;
    });
    assert_says(&error, ErrorKind::Unsatisfied, "bus '0': the tuple (889) has a net count of 1");
    assert_says(&error, ErrorKind::Unsatisfied, "'3-DummyInteractionAir', lookup 1, row 3");
}

#[test]
fn wrong_traces_are_errors() {
    let statement = Statement::mixture(2);
    let refuses = |cause: &str, change: &dyn Fn(&mut Traces)| {
        assert_says(&failure(&statement, change), ErrorKind::InvalidInput, cause);
    };
    let shaped = |n_rows: usize, width: usize| {
        move |traces: &mut Traces| {
            traces.per_trace[SENDER].1.common_main =
                RowMajorMatrix::new(vec![F::ZERO; n_rows * width], width);
        }
    };
    refuses("its common trace has 3 columns, but the key has 2", &shaped(4, 3));
    refuses("a trace has 3 rows", &shaped(3, 2));
    refuses("a trace has 2048 rows", &shaped(2048, 2));
    refuses("a trace of width 2 has 0 values", &shaped(0, 2));
    refuses("it has 0 public values", &|traces| {
        traces.per_trace[FIBONACCI].1.public_values.clear()
    });
    refuses("0 preprocessed and cached traces", &|traces| {
        traces.per_trace[CACHED_SENDER].1.cached_mains.clear();
    });
    refuses("is to other values", &|traces| {
        traces.per_trace[CACHED_SENDER].1.cached_mains[0].commitment[0] += F::ONE;
    });
    refuses("AIR 0 has two traces", &|traces| traces.per_trace[SENDER].0 = FIBONACCI);
    refuses("every table is absent", &|traces| traces.per_trace.clear());

    // Upstream's coordinator would panic at this one before it reached Gyre.
    let mut traces = statement.traces();
    traces.per_trace[SENDER].0 = 99;
    let error = statement.engine.prove(&statement.key, traces).unwrap_err();
    assert_says(&error, ErrorKind::InvalidInput, "AIR 99 has a trace, but is not in the key");
}

#[test]
fn the_transcript_may_not_change_between_the_steps() {
    let statement = Statement::mixture(2);
    let (device, traces) = (statement.engine.device(), statement.traces().into_sorted());
    let common: Vec<_> = traces.common_main_traces().map(|(_, trace)| trace).collect();
    let (_, data) = device.commit(&common).unwrap();
    let mut transcript = statement.engine.initial_transcript();
    let (_, openings) =
        device.prove_rap_constraints(&mut transcript, &statement.key, &traces, &data).unwrap();
    transcript.observe(F::ONE);
    let result = device.prove_openings(&mut transcript, &statement.key, traces, data, openings);
    assert_says(&result.unwrap_err(), ErrorKind::InvalidInput, "the transcript has changed");
}

#[test]
fn a_proof_of_other_constraints_than_the_keys_fails_the_self_check_of_the_steps() {
    let mut statement = Statement::mixture(2);
    // The engine finds its prover by the key's hash, so it keeps to the constraints of this proof.
    statement.prove();
    let air = &mut statement.key.per_air[FIBONACCI].vk;
    air.symbolic_constraints.constraints.constraint_idx.pop();
    let error = statement.engine.prover().prove(&statement.key, statement.traces()).unwrap_err();
    assert_says(&error, ErrorKind::Internal, "failed its self-check");
    let unchecked = statement.engine.clone().without_self_check();
    unchecked.prover().prove(&statement.key, statement.traces()).unwrap();
}
