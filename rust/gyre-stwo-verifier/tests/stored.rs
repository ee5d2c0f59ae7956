//! The proofs and keys of `tests/stored/`, which every later version must accept.

use std::fs;
use std::path::{Path, PathBuf};

use gyre_stwo_verifier::{Error, Verifier};

const REVEALED: &str = "v1/circle";
const HIDDEN: &str = "v2/hidden";
const VERSION_PLACE: usize = 8;

fn path_of(name: &str) -> PathBuf {
    Path::new("../../tests/stored").join(name)
}

fn proof(kind: &str) -> Vec<u8> {
    fs::read(path_of(&format!("{kind}.proof"))).unwrap()
}

fn keyless() -> Verifier {
    Verifier::load(path_of("v1/air.json")).unwrap().with_min_security(0)
}

fn keyed(kind: &str) -> Verifier {
    keyless().with_key(&fs::read(path_of(&format!("{kind}.key"))).unwrap()).unwrap()
}

#[track_caller]
fn reason_for_rejecting(verifier: &Verifier, proof: &[u8]) -> String {
    match verifier.verify(proof) {
        Err(Error::Rejected(reason)) => reason,
        other => panic!("{other:?}"),
    }
}

#[test]
fn one_air_takes_both_kinds_and_says_which() {
    for (kind, is_hiding, bits) in [(REVEALED, false, 7), (HIDDEN, true, 96)] {
        let verdict = keyless().verify(&proof(kind)).unwrap();
        assert_eq!((verdict.is_hiding, verdict.security_bits), (is_hiding, bits));
        assert_eq!(verdict.public_values, [("largest".into(), 35)].into());
        assert_eq!(verdict.rows, [("list".into(), 8), ("gaps".into(), 16)].into());
        assert_eq!(keyed(kind).verify(&proof(kind)), Ok(verdict));
    }
}

#[test]
fn a_key_pins_the_kind() {
    assert!(reason_for_rejecting(&keyed(REVEALED), &proof(HIDDEN)).contains("for revealed proofs"));
    assert!(reason_for_rejecting(&keyed(HIDDEN), &proof(REVEALED)).contains("for hidden proofs"));
}

#[test]
fn a_proof_cannot_claim_another_version() {
    for (kind, version, part) in
        [(REVEALED, 2, "lifting size"), (HIDDEN, 1, "number of samples"), (HIDDEN, 3, "version 3")]
    {
        let mut proof = proof(kind);
        proof[VERSION_PLACE] = version;
        let reason = reason_for_rejecting(&keyless(), &proof);
        assert!(reason.contains(part), "{reason}");
    }
}

#[test]
fn no_part_of_a_hidden_proof_can_change() {
    let (verifier, mut proof) = (keyed(HIDDEN), proof(HIDDEN));
    // The stride is less than a column's queried values, and meets every byte of a word.
    for place in (0..proof.len()).step_by(61) {
        proof[place] ^= 1;
        reason_for_rejecting(&verifier, &proof);
        proof[place] ^= 1;
    }
}
