//! A planned proof fits its budget, or is refused before it takes any memory.

use gyre_stwo::{
    CommitmentSchemeProver, Device, DeviceOptions, ErrorKind, ProofOutline, ProofPlan, Result,
};
use stwo::core::channel::Blake2sChannel;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel as MC;
use stwo::prover::backend::simd::SimdBackend;

use crate::air::table;
use crate::flow::{Case, Logup, assert_same, provers};
use crate::{device, device_options};

type Scheme<'a> = CommitmentSchemeProver<'a, SimdBackend, MC>;

fn case() -> Case {
    Case::new(vec![table(5), table(13), table(9)])
}

fn device_with(ranks: u32, memory_bytes: Option<usize>) -> Device {
    Device::open(&DeviceOptions { ranks: Some(ranks), memory_bytes, ..device_options() }).unwrap()
}

/// Plans the trees that the scheme lacks.
fn plan(case: &Case, scheme: &mut Scheme) -> Result<ProofPlan> {
    let components = case.any_components();
    let log_sizes = [case.fixed.clone(), case.trace.iter().map(|c| c.domain.log_size()).collect()];
    scheme.plan(&ProofOutline {
        log_sizes: &log_sizes[scheme.trees().len()..],
        extends_logup: true,
        components: &provers(&components),
        ..Default::default()
    })
}

/// What the refusal of a tiny budget says that the proof needs.
fn least_bytes(case: &Case, ranks: u32) -> usize {
    let device = device_with(ranks, Some(1 << 10));
    let before = device.memory_stats().unwrap().n_allocations;
    let error = plan(case, &mut Scheme::new(case.config, &device)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::OutOfMemory);
    assert_eq!(device.memory_stats().unwrap().n_allocations, before, "{error}");
    let (_, rest) = error.message.split_once("needs at least ").expect(&error.message);
    rest.split(' ').next().unwrap().parse().unwrap()
}

/// Returns the peak of the proof's last step.
fn prove_planned(device: &Device) -> usize {
    let mut case = case();
    let expected = case.prove_with_stwo::<MC>().unwrap();
    let mut scheme = Scheme::new(case.config, device);
    let whole = plan(&case, &mut scheme).unwrap();
    let mut tree = scheme.tree_builder();
    tree.extend_evals(case.fixed_columns());
    tree.commit(&mut Blake2sChannel::default()).unwrap();
    // The fixed tree must count only once, in a plan that is kept as in a new one.
    let rest = plan(&case, &mut scheme).unwrap();
    for plan in [whole.clone(), whole, rest] {
        case.plan = Some(plan);
        let result = case.prove_on_fixed_tree(device, &scheme.trees()[0], Logup::OnDevice);
        assert_same(&result.unwrap(), &expected);
    }
    device.memory_stats().unwrap().peak_bytes
}

#[test]
fn a_budget_is_refused_at_once_or_suffices() {
    for ranks in [1, 2] {
        let (least, unbounded) =
            (least_bytes(&case(), ranks), prove_planned(&device_with(ranks, None)));
        assert!(least < unbounded, "{least} and {unbounded}");
        for budget in [least, least.midpoint(unbounded)] {
            assert!(prove_planned(&device_with(ranks, Some(budget))) <= budget);
        }
    }
}

#[test]
fn a_plan_serves_only_its_own_device() {
    let mut case = case();
    case.plan = Some(plan(&case, &mut Scheme::new(case.config, &device())).unwrap());
    let error = case.prove_with_gyre::<MC>(&device(), Logup::OnDevice).unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    assert!(error.message.contains("the plan is for another device"), "{error}");
}
