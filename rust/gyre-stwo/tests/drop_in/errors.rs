//! What goes wrong comes back as an error that names its cause, and progress goes to `tracing`.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use gyre_stwo::{
    CommitmentSchemeProver, CommitmentTreeProver, Device, DeviceOptions, Error, ErrorKind, prove,
};
use stwo::core::channel::Blake2sChannel;
use stwo::core::circle::Coset;
use stwo::core::fields::m31::M31;
use stwo::core::poly::circle::CircleDomain;
use stwo::core::utils::{bit_reverse_index, coset_index_to_circle_domain_index};
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel;
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::{Context, SubscriberExt};

use crate::air::{Batching, Table, table};
use crate::flow::{Case, Logup, provers};
use crate::{device, device_options, example};

fn error_of(case: &Case) -> Error {
    case.prove_with_gyre::<Blake2sMerkleChannel>(&device(), Logup::OnDevice).unwrap_err()
}

#[track_caller]
fn assert_error(error: &Error, kind: ErrorKind, part: &str) {
    assert!(error.kind == kind && error.message.contains(part), "{error:?}");
}

#[track_caller]
fn assert_refused(case: &Case, part: &str) {
    assert_error(&error_of(case), ErrorKind::InvalidInput, part);
}

#[test]
fn a_broken_constraint_is_named_with_its_row() {
    let mut case = Case::new(vec![table(10), table(9)]);
    let stored = bit_reverse_index(coset_index_to_circle_domain_index(21, 9), 9);
    // The second table's third b.
    case.trace[7 + 5].values.as_mut_slice()[stored] = M31(1);
    let finding = format!(
        "component 1 (drop_in::air::TableEval): constraint 2 is not zero on row 21 (index {stored} "
    );
    for ranks in [1, 2] {
        let device =
            Device::open(&DeviceOptions { ranks: Some(ranks), ..device_options() }).unwrap();
        let error = case.prove_with_gyre::<Blake2sMerkleChannel>(&device, Logup::OnDevice);
        let error = error.unwrap_err();
        assert_error(&error, ErrorKind::Unsatisfied, &finding);
        assert_error(&error, ErrorKind::Unsatisfied, "column 12 of tree 1 = 1");
        example::prove_squares(&device, M31(1)).unwrap();
    }
}

#[test]
fn degrees_that_stwo_cannot_prove_are_refused() {
    let quartic = Table { offsets: vec![0, 1, 2, 3], ..table(5) };
    for (log_extra_degree, part) in [(1, "constraint 0 has degree 4"), (2, "degree bound 7")] {
        let mut case = Case::new(vec![Table { log_extra_degree, ..quartic.clone() }]);
        case.config.lifting_log_size = Some(7);
        assert!(case.prove_with_stwo::<Blake2sMerkleChannel>().is_err());
        assert_refused(&case, part);
    }
}

#[test]
fn shapes_that_stwo_cannot_prove_are_refused() {
    let without_lookups = Table { batching: Batching::None, ..table(6) };
    assert_refused(&Case::new(vec![table(5), without_lookups]), "tree 2 has 2^6 leaves");

    let changed = |change: fn(&mut Case)| {
        let mut case = Case::new(vec![table(5)]);
        change(&mut case);
        case
    };
    assert_refused(&changed(|c| c.config.lifting_log_size = Some(5)), "lifting size is 5");
    assert_refused(&changed(|c| c.config.fri_config.fold_step = 6), "the fold step 6");
    assert_refused(&changed(|c| c.config.fri_config.n_queries = 0), "the number of queries");
    assert_refused(&changed(|c| c.trace.truncate(6)), "needs column 6 of tree 1");
    assert_refused(&changed(|c| c.trace.extend(table(5).trace())), "tree 1 has 14 columns");
    assert_refused(&changed(|c| c.trace = table(6).trace()), "has 2^5 rows, but column");
    assert_refused(
        &changed(|c| (c.fixed, c.includes_all_fixed) = (vec![5, 7], true)),
        "column 1 of tree 0 is to be sampled",
    );
    assert_refused(
        &changed(|c| c.trace[5].domain = CircleDomain::new(Coset::odds(4))),
        "column 5 does not fill",
    );
    assert_refused(
        &changed(|c| c.trace[5].values.as_mut_slice()[3] = M31(u32::MAX)),
        "column 5 has a value above",
    );
}

#[test]
fn a_tree_serves_only_its_own_device_and_blowup() {
    let (mut case, device) = (Case::new(vec![table(5)]), device());
    let fixed = CommitmentTreeProver::new(case.fixed_columns(), case.config, &device).unwrap();
    let error_on = |case: &Case, device| {
        case.prove_on_fixed_tree::<Blake2sMerkleChannel>(device, &fixed, Logup::FromUser)
            .unwrap_err()
    };
    let other = crate::device();
    assert_error(&error_on(&case, &other), ErrorKind::InvalidInput, "another device");
    case.config.fri_config.log_blowup_factor = 2;
    assert_error(&error_on(&case, &device), ErrorKind::InvalidInput, "another hash or blowup");
}

#[test]
fn components_out_of_order_are_refused() {
    let (case, device) = (Case::new(vec![table(5), table(5)]), device());
    let channel = &mut Blake2sChannel::default();
    let mut scheme = CommitmentSchemeProver::<_, Blake2sMerkleChannel>::new(case.config, &device);
    for columns in [case.fixed_columns(), case.trace.clone()] {
        let mut tree = scheme.tree_builder();
        tree.extend_evals(columns);
        tree.commit(channel).unwrap();
    }
    let mut components = case.any_components();
    components.reverse();
    let error = scheme.tree_builder().extend_logup(&provers(&components)).unwrap_err();
    assert_error(&error, ErrorKind::InvalidInput, "begin at column 8 of tree 2");
}

#[test]
fn an_overlooked_failure_comes_back_from_prove() {
    let options = DeviceOptions { memory_bytes: Some(1 << 10), ..device_options() };
    let (case, device) = (Case::new(vec![table(12)]), Device::open(&options).unwrap());
    let channel = &mut Blake2sChannel::default();
    let mut scheme = CommitmentSchemeProver::<_, Blake2sMerkleChannel>::new(case.config, &device);
    let mut tree = scheme.tree_builder();
    tree.extend_evals(case.trace.clone());
    let error = tree.commit(channel).unwrap_err();
    assert_eq!(error.kind, ErrorKind::OutOfMemory);
    assert_eq!(prove(&[], channel, scheme).unwrap_err(), error);
}

struct Stages(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber> Layer<S> for Stages {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "stage" {
                self.0.lock().unwrap().push(format!("{value:?}").replace('"', ""));
            }
        });
    }
}

#[test]
fn stages_go_to_tracing() {
    let stages = Arc::default();
    let subscriber = tracing_subscriber::registry().with(Stages(Arc::clone(&stages)));
    // With one subscriber only, `tracing` would cache the other tests' lack of interest.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    tracing::subscriber::with_default(subscriber, || example::prove_squares(&device(), M31(1)))
        .unwrap();
    let expected = "extension, tree, extension, tree, lookup trace, tree, constraints, \
                    composition, samples, quotients, fri, grinding, openings, self-check";
    assert_eq!(stages.lock().unwrap().join(", "), expected);
}
