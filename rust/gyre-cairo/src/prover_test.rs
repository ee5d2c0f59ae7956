//! Tests that change a claim or a proof from within. `tests/cairo/` has the rest of the tests.

use cairo_air::components::blake_g;
use cairo_air::verifier::verify_cairo;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::quotients::CommitmentSchemeProofAux;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sMerkleChannel as MC, Blake2sMerkleHasher};
use stwo::core::vcs_lifted::verifier::MerkleDecommitmentLiftedAux;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant;

use crate::traces_test::compiled;
use crate::{
    DEFAULT_PARAMS, Device, DeviceOptions, ErrorKind, Prover, ProverParameters, Traces, Verdict,
    openings, run, self_check,
};

const PARAMS: ProverParameters = {
    let mut params = DEFAULT_PARAMS;
    params.preprocessed_trace = PreProcessedTraceVariant::CanonicalSmall;
    params.pcs_config.pow_bits = 8;
    params
};

fn prover_and_device(memory_bytes: Option<usize>) -> (Prover<MC>, Device) {
    let device = Device::open(&DeviceOptions { memory_bytes, ..Default::default() }).unwrap();
    (Prover::new(&device, &PARAMS).unwrap(), device)
}

fn prover_and_traces() -> (Prover<MC>, Traces) {
    let input = run(&compiled("few_steps"), None);
    (prover_and_device(None).0, Traces::write(input.unwrap(), &PARAMS).unwrap())
}

#[test]
fn a_tree_that_was_stored_for_a_smaller_run_makes_way_for_a_larger() {
    // Planning writes no traces, so the steps need not make a run.
    let preprocess = |prover: &mut Prover<MC>, log_size: u32| {
        let mut input = run(&compiled("few_steps"), None).unwrap();
        let returns = &mut input.state_transitions.casm_states_by_opcode.ret_opcode;
        returns.resize(1 << log_size, returns[0]);
        prover.preprocess(&Traces::write(input, &PARAMS).unwrap())
    };
    let error = preprocess(&mut prover_and_device(Some(1 << 20)).0, 23).unwrap_err();
    let (_, rest) = error.message.split_once("needs at least ").expect(&error.message);
    let least = rest.split(' ').next().unwrap().parse().unwrap();

    let (mut prover, device) = prover_and_device(Some(least));
    let live_bytes = [4, 23].map(|log_size| {
        preprocess(&mut prover, log_size).unwrap();
        device.memory_stats().unwrap().live_bytes
    });
    assert!(live_bytes[1] < live_bytes[0], "{live_bytes:?}");
}

#[test]
fn the_self_check_tells_a_fault_of_the_machine_from_a_false_claim() {
    let (mut prover, mut traces) = prover_and_traces();
    let mut faulty = prover.prove(&traces).unwrap();
    faulty.extended_stark_proof.proof.0.decommitments[1].hash_witness[0].0[0] ^= 1;
    assert_eq!(self_check::<MC>(&faulty).unwrap_err().kind, ErrorKind::Internal);

    // No lookup holds this bit, so only the verifier finds it.
    traces.claim.public_data.public_memory.output[0].1[7] |= 1 << 31;
    let error = prover.prove(&traces).err().unwrap();
    assert_eq!(error.kind, ErrorKind::Unsatisfied);
    assert!(error.message.contains("a public value is not reduced"), "{error}");
    assert!(prover.without_self_check().prove(&traces).is_ok());
}

#[test]
fn a_false_output_is_rejected_whichever_free_sum_makes_up_for_it() {
    let (mut prover, mut traces) = prover_and_traces();
    traces.claim.public_data.public_memory.output[0].1[0] += 1;
    assert_eq!(prover.prove(&traces).err().unwrap().kind, ErrorKind::Unsatisfied);

    let (unbalanced, imbalance) = prover.prove_with_imbalance(&traces).unwrap();
    let mut by_total = unbalanced.clone();
    by_total.interaction_claim.memory_id_to_big.as_mut().unwrap().claimed_sum -= imbalance;
    verify_cairo::<MC>(by_total.clone().into()).expect("upstream 1.3.0 takes this forgery");
    let mut by_absent_table = unbalanced;
    by_absent_table.interaction_claim.blake_g =
        Some(blake_g::InteractionClaim { claimed_sum: -imbalance });
    for forgery in [by_total, by_absent_table] {
        let message = Verdict::of_own_proof::<MC>(&forgery).unwrap_err().message;
        assert!(message.contains("not those of its tables"), "{message}");
    }
}

#[test]
fn no_auxiliary_opening_is_ignored() {
    type Aux = CommitmentSchemeProofAux<Blake2sMerkleHasher>;
    let mut params = PARAMS;
    params.pcs_config.fri_config.fold_step = 3;
    let traces = Traces::write(run(&compiled("few_steps"), None).unwrap(), &params).unwrap();
    let mut prover = Prover::<MC>::new(&prover_and_device(None).1, &params).unwrap();
    let proof = prover.prove(&traces).unwrap();
    let (aux, plain) = (proof.extended_stark_proof.aux.clone(), proof.into());
    assert!(openings::are_sound::<MC>(&plain, &aux));

    let changes: [fn(&mut Aux); 9] = [
        |aux| aux.unsorted_query_locations.swap(0, 1),
        |aux| aux.trace_decommitment[0].all_node_values[0].values_mut().next().unwrap().0[0] ^= 1,
        |aux| _ = aux.trace_decommitment[1].all_node_values[3].insert(1 << 30, Default::default()),
        |aux| _ = aux.trace_decommitment[2].all_node_values.remove(0),
        |aux| aux.trace_decommitment.push(MerkleDecommitmentLiftedAux { all_node_values: vec![] }),
        |aux| aux.fri.first_layer.all_values[0].values_mut().next().unwrap().0.0.0 ^= 1,
        |aux| _ = aux.fri.inner_layers[0].all_values[0].insert(1 << 30, QM31::default()),
        |aux| aux.fri.inner_layers[1].decommitment.all_node_values[0].clear(),
        |aux| _ = aux.fri.inner_layers.pop(),
    ];
    for (index, change) in changes.iter().enumerate() {
        let mut changed = aux.clone();
        change(&mut changed);
        assert!(!openings::are_sound::<MC>(&plain, &changed), "{index}");
    }
}

#[test]
fn no_sample_can_move_to_another_column() {
    let (mut prover, traces) = prover_and_traces();
    let genuine = prover.prove(&traces).unwrap();
    let fixed = &genuine.extended_stark_proof.proof.sampled_values[0];
    let unread = (1..fixed.len()).find(|&i| fixed[i].is_empty() && !fixed[i - 1].is_empty());
    let unread = unread.unwrap();
    // The hash of the samples cannot tell this from the genuine proof.
    let mut moved = genuine.clone();
    moved.extended_stark_proof.proof.0.sampled_values[0].swap(unread - 1, unread);
    let mut padded = genuine;
    padded.extended_stark_proof.proof.0.sampled_values[0][unread] = vec![QM31::default(); 2];
    for forgery in [moved, padded] {
        let message = Verdict::of_own_proof::<MC>(&forgery).unwrap_err().message;
        assert!(message.contains("the wrong number of samples"), "{message}");
    }
}
