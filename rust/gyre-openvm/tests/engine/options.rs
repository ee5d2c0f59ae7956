//! Devices, progress and export.

use std::fmt::Debug;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use gyre_openvm::{Device, DeviceOptions, ErrorKind, GyreEngine, export};
use openvm_stark_backend::StarkEngine;
use openvm_stark_backend::codec::Encode;
use openvm_stark_backend::prover::Prover;
use openvm_stark_backend::test_utils::{
    MixtureFixture, SelfInteractionFixture, test_system_params_small,
};
use parking_lot::Mutex;
use tracing::field::Field;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::statement::{PREPROCESSED, Statement, Traces};

/// On a device of its own, of the kind that the other tests share.
fn engine_with(statement: &Statement, options: DeviceOptions) -> GyreEngine {
    let choice = env::var("GYRE_DEVICE").unwrap_or(options.choice);
    let device = Device::open(&DeviceOptions { choice, ..options }).unwrap();
    GyreEngine::with_device(statement.key.params.clone(), device)
}

#[test]
fn ranks_give_the_same_proof() {
    let statement = Statement::mixture(10);
    let engine = engine_with(&statement, DeviceOptions { ranks: Some(2), ..Default::default() });
    let expected = statement.prove();
    assert!(engine.prove(&statement.key, statement.traces()).unwrap() == expected);
    assert!(engine.prover().prove(&statement.key, statement.traces()).unwrap() == expected);
}

#[test]
fn half_the_memory_gives_the_same_proof() {
    let engine = GyreEngine::new(test_system_params_small(2, 12, 3));
    let fixture = SelfInteractionFixture::new(vec![40, 8], 14, 4);
    let statement = Statement::new(engine, &fixture);
    let prove_within = |memory_bytes| {
        let engine = engine_with(&statement, DeviceOptions { memory_bytes, ..Default::default() });
        let proof = engine.prove(&statement.key, statement.traces()).unwrap();
        (proof, engine.device().open().unwrap().memory_stats().unwrap().peak_bytes)
    };
    let (expected, peak_bytes) = prove_within(None);
    let (proof, lean_bytes) = prove_within(Some(peak_bytes / 2));
    assert!(proof == expected);
    assert!(lean_bytes <= peak_bytes / 2);
}

#[test]
fn too_small_a_budget_is_an_error() {
    let statement = Statement::mixture(10);
    let options = DeviceOptions { memory_bytes: Some(4096), ..Default::default() };
    let result = engine_with(&statement, options).prove(&statement.key, statement.traces());
    assert_eq!(result.unwrap_err().kind, ErrorKind::OutOfMemory);
}

#[derive(Clone, Default)]
struct Stages(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber> Layer<S> for Stages {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "stage" {
                self.0.lock().push(format!("{value:?}").replace('"', ""));
            }
        });
    }
}

/// The proof takes its cached traces' data from `owner`.
fn stages_of(statement: &Statement, owner: &Traces) -> Vec<String> {
    let mut traces = statement.traces();
    for ((_, own), (_, held)) in traces.per_trace.iter_mut().zip(&owner.per_trace) {
        own.cached_mains.clone_from(&held.cached_mains);
    }
    // While there is only one subscriber, another test's thread that first reaches an event turns
    // it off for all threads.
    let _second = Dispatch::new(NoSubscriber::new());
    let stages = Stages::default();
    let subscriber = tracing_subscriber::registry().with(stages.clone());
    tracing::subscriber::with_default(subscriber, || {
        statement.engine.prove(&statement.key, traces)
    })
    .unwrap();
    stages.0.lock().clone()
}

#[test]
fn stages_are_traced_and_commitments_last_as_long_as_their_owners() {
    // No other test has these parameters, and so none shares these commitments.
    let params = test_system_params_small(2, 11, 3);
    let engine = GyreEngine::new(params.clone());
    let fixture = MixtureFixture::standard(3, engine.config().clone());
    let mut statement = Statement::new(engine, &fixture);
    let n_commitments = |stages: &[String]| stages.iter().filter(|&s| s == "main tree").count();
    let (first_owner, owner) = (statement.traces(), statement.traces());
    let first = stages_of(&statement, &first_owner);
    assert_eq!(first.last().unwrap(), "self-check");
    assert!(first.iter().any(|stage| stage == "constraints"), "{first:?}");
    assert_eq!(n_commitments(&first), 4, "one common, one preprocessed and two cached");
    assert_eq!(n_commitments(&stages_of(&statement, &owner)), 1, "equal traces share them");
    drop(first_owner);
    Statement::mixture(3).prove();
    assert_eq!(n_commitments(&stages_of(&statement, &owner)), 1, "any owner keeps them");
    statement.engine = GyreEngine::new(params.clone());
    assert_eq!(n_commitments(&stages_of(&statement, &owner)), 1, "they outlive an engine");
    statement.engine = statement.engine.sibling(params);
    assert_eq!(n_commitments(&stages_of(&statement, &owner)), 1);

    // Now a proof of the first AIR alone frees the cached traces' commitments, but not the key's.
    drop(owner);
    let mut traces = statement.traces();
    traces.per_trace.truncate(1);
    statement.engine.prove(&statement.key, traces).unwrap();
    statement.engine = statement.engine.without_self_check();
    let last = stages_of(&statement, &statement.traces());
    assert_eq!(n_commitments(&last), 3);
    assert_ne!(last.last().unwrap(), "self-check");
}

#[test]
fn the_program_makes_the_same_proof_of_an_export() {
    let program = env::var_os("GYRE_PROGRAM").unwrap_or("../../build/gyre".into());
    let program = fs::canonicalize(program).expect("the program is built");
    let statement = Statement::mixture(5);
    for absent in [None, Some(PREPROCESSED)] {
        let folder = tempfile::tempdir().unwrap();
        let run = |arguments: &str| {
            let mut command = Command::new(&program);
            let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            output.stdout
        };
        let mut traces = statement.traces();
        traces.per_trace.retain(|(air_id, _)| Some(*air_id) != absent);
        export(&statement.key, &traces, &folder).unwrap();
        let again = export(&statement.key, &traces, &folder).unwrap_err();
        assert!(again.message.ends_with("the folder is not empty"), "{again}");

        run("prove air.json traces --key key.bin -o proof");
        let proof = statement.engine.prove(&statement.key, traces).unwrap();
        assert!(run("export proof") == proof.encode_to_vec().unwrap());
    }
}
