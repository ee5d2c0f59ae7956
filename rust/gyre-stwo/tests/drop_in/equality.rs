//! Gyre's proof, auxiliary openings, claimed sums and final channel are `SimdBackend`'s.

use gyre_stwo::{Device, DeviceOptions, SupportedChannel};
use serde::Serialize;
use stwo::core::channel::Channel;
use stwo::core::fri::FriConfig;
use stwo::core::proof_of_work::GrindOps;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;

use crate::air::{Batching, Table, table};
use crate::flow::{Case, Logup, assert_same};
use crate::{device, device_options};

#[track_caller]
fn assert_equal_under<MC: SupportedChannel<H: Serialize>>(case: &Case, device: &Device)
where
    SimdBackend: BackendForChannel<MC>,
{
    let expected = case.prove_with_stwo::<MC>().unwrap();
    for logup in [Logup::FromUser, Logup::OnDevice] {
        assert_same(&case.prove_with_gyre::<MC>(device, logup).unwrap(), &expected);
    }
}

#[track_caller]
fn assert_equal(case: &Case) {
    assert_equal_under::<Blake2sMerkleChannel>(case, &device());
}

fn mixed_heights(log_tallest: u32) -> Case {
    Case::new(vec![table(5), table(log_tallest), table(4), table(5)])
}

#[test]
fn all_three_hashes() {
    let without_fixed = Case::new(vec![Table { reads_fixed: false, ..table(4) }]);
    let device = device();
    for case in [mixed_heights(6), without_fixed] {
        assert_equal_under::<Blake2sMerkleChannel>(&case, &device);
        assert_equal_under::<Blake2sM31MerkleChannel>(&case, &device);
        assert_equal_under::<Poseidon252MerkleChannel>(&case, &device);
    }
}

#[test]
fn masks_in_any_order_with_any_offsets() {
    let masks: [&[isize]; 6] =
        [&[1, 0], &[2, 0, -1], &[0, -70], &[5], &[3, 3], &[isize::MIN + 3, 1 << 31, 1 << 29]];
    let tables = masks.iter().zip([5, 6].iter().cycle()).map(|(&offsets, &log_size)| {
        let batching = if offsets.contains(&0) { Batching::InPairs } else { Batching::None };
        Table { offsets: offsets.into(), batching, ..table(log_size) }
    });
    assert_equal(&Case::new(tables.collect()));
}

#[test]
fn every_batching() {
    let batchings = [Batching::Singly, Batching::None, Batching::Given(vec![1, 2, 0, 1, 0])];
    let tables = batchings.map(|batching| Table { batching, width: 5, ..table(5) });
    assert_equal(&Case::new(tables.into()));
}

#[test]
fn two_to_four_trees_some_empty() {
    let plain = Table { batching: Batching::None, reads_fixed: false, ..table(5) };
    assert_equal(&Case::new(vec![plain.clone()]));
    assert_equal(&Case::new(vec![Table { has_fourth_tree: true, ..plain }]));
    assert_equal(&Case::new(vec![table(4), Table { has_fourth_tree: true, ..table(6) }]));
}

#[test]
fn a_preprocessed_tree_of_any_height_with_unused_columns() {
    let mut case = Case::new(vec![table(4), Table { reads_fixed: false, ..table(8) }]);
    // So many queries fall out of order in the shorter tree.
    case.config.fri_config.n_queries = 60;
    for fixed in [vec![4], vec![6, 4, 8], vec![10, 4, 5]] {
        // Stwo's verifier then rejects Stwo's own proof.
        case.self_check = fixed != [4];
        case.fixed = fixed;
        assert_equal(&case);
    }
    case.includes_all_fixed = true;
    case.config.lifting_log_size = Some(11);
    assert_equal(&case);
}

#[test]
fn blowups_lifting_sizes_and_fold_steps() {
    let mut case = mixed_heights(7);
    for (log_blowup, log_last_layer, fold_step, lifting) in
        [(2, 0, 2, None), (3, 2, 3, Some(10)), (1, 1, 4, Some(11)), (4, 0, 7, None)]
    {
        case.config.fri_config = FriConfig::new(log_last_layer, log_blowup, 12, fold_step);
        case.config.lifting_log_size = lifting;
        assert_equal(&case);
    }
}

#[test]
fn a_disabled_component_still_takes_its_powers() {
    assert_equal(&Case::new(vec![table(6), Table { is_disabled: true, ..table(6) }, table(5)]));
}

#[test]
fn a_thousand_columns() {
    assert_equal(&Case::new(vec![Table { width: 300, ..table(4) }]));
}

/// A GPU compiles the constraints of tall tables only, and Stwo transposes long polynomials.
#[test]
fn tall_tables() {
    assert_equal(&Case::new(vec![table(9), Table { has_fourth_tree: true, ..table(17) }]));
}

#[test]
fn ranks_and_budgets() {
    let case = mixed_heights(13);
    let expected = case.prove_with_stwo::<Blake2sMerkleChannel>().unwrap();
    let peak_bytes = |options| {
        let device = Device::open(&options).unwrap();
        let result = case.prove_with_gyre::<Blake2sMerkleChannel>(&device, Logup::OnDevice);
        assert_same(&result.unwrap(), &expected);
        device.memory_stats().unwrap().peak_bytes
    };
    let unbounded = peak_bytes(device_options());
    assert!(peak_bytes(DeviceOptions { ranks: Some(4), ..device_options() }) < unbounded);
    let budget = unbounded * 3 / 4;
    assert!(peak_bytes(DeviceOptions { memory_bytes: Some(budget), ..device_options() }) <= budget);
}

#[test]
fn grinding() {
    let mut channel = stwo::core::channel::Poseidon252Channel::default();
    channel.mix_u64(1);
    let nonce = gyre_stwo::grind::<Poseidon252MerkleChannel>(&device(), &channel, 9).unwrap();
    assert_eq!(nonce, SimdBackend::grind(&channel, 9));
}
