//! An exported AIR goes through the program, and the `verify` feature checks its proof.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use gyre_stwo::verify::{Error, Verifier};
use gyre_stwo::{ErrorKind, export};
use num_traits::Zero;
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use tempfile::{TempDir, tempdir};

use crate::air::{Batching, Table, table};
use crate::example::{self, Byte};
use crate::flow::{Case, provers};

/// Runs it in `folder`, and returns its exit code and all that it wrote.
fn gyre(folder: &Path, arguments: &str) -> (Option<i32>, String) {
    let program = fs::canonicalize(env::var("GYRE_PROGRAM").unwrap_or("../../build/gyre".into()));
    let mut command = Command::new(program.expect("the program is built"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Returns the bytes of what `gyre prove` or `gyre key` wrote.
fn make(folder: &Path, command: &str, flags: &str) -> Vec<u8> {
    let (code, text) =
        gyre(folder, &format!("{command} air.json traces -o out --device cpu {flags}"));
    assert_eq!(code, Some(0), "{text}");
    fs::read(folder.join("out")).unwrap()
}

fn exported_example() -> (TempDir, Verifier) {
    let folder = tempdir().unwrap();
    let (squares, bytes) = example::components(M31(5), &Byte::dummy(), &[QM31::zero(); 2]);
    let [preprocessed, trace] = example::columns(M31(5));
    export(&folder, &[&squares, &bytes], &preprocessed, &trace).unwrap();
    let verifier = Verifier::load(folder.path().join("air.json")).unwrap();
    (folder, verifier)
}

fn export_case(case: &Case, folder: &Path) -> gyre_stwo::Result<()> {
    let components = case.any_components();
    export(folder, &provers(&components), &case.fixed_columns(), &case.trace)
}

#[track_caller]
fn assert_rejected<T>(verdict: Result<T, Error>, part: &str) {
    let error = verdict.err();
    assert!(matches!(&error, Some(Error::Rejected(reason)) if reason.contains(part)), "{error:?}");
}

#[test]
fn the_program_proves_an_export_and_stwo_alone_verifies_it() {
    let (folder, verifier) = exported_example();
    let verdict = verifier.verify(&make(folder.path(), "prove", "--pow-bits 6")).unwrap();
    assert_eq!(verdict.rows, [("Squares-0".into(), 1024), ("Bytes-1".into(), 256)].into());
    assert_eq!(verdict.security_bits, 96);
    let weak = make(folder.path(), "prove", "--pow-bits 6 --queries 70");
    assert_rejected(verifier.verify(&weak), "69 bits");
}

#[test]
fn an_export_keeps_offsets_constants_and_shared_columns() {
    let plain = |offsets| Table { offsets, batching: Batching::None, ..table(5) };
    let mut case = Case::new(vec![plain(vec![2, 0, -1]), plain(vec![1, -40])]);
    let folder = tempdir().unwrap();
    export_case(&case, folder.path()).unwrap();
    assert_eq!(gyre(folder.path(), "check air.json traces").0, Some(0));

    case.trace[8].values.as_mut_slice()[0] = M31(1);
    export_case(&case, folder.path()).unwrap();
    let (code, text) = gyre(folder.path(), "check air.json traces");
    assert!(code == Some(1) && text.contains("TableEval-1"), "{text}");
}

#[test]
fn an_export_pads_tuples_and_keeps_batches() {
    let case = Case::new(vec![Table { batching: Batching::Given(vec![1, 0, 1]), ..table(4) }]);
    let folder = tempdir().unwrap();
    export_case(&case, folder.path()).unwrap();
    let air = fs::read(folder.path().join("air.json")).unwrap();
    let air: serde_json::Value = serde_json::from_slice(&air).unwrap();
    let mut values = vec!["0"; 20];
    values[..2].copy_from_slice(&["2", "c4"]);
    let expected = serde_json::json!(
        {"bus": "Wide", "values": values, "count": "0 - c5", "weight": 0, "batch": 1}
    );
    assert_eq!(air["tables"][0]["lookups"][2], expected);
}

#[test]
fn what_a_file_cannot_hold_is_refused_before_anything_is_written() {
    let case = Case::new(vec![table(4), Table { has_fourth_tree: true, ..table(4) }]);
    let folder = tempdir().unwrap();
    let error = export_case(&case, folder.path()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    assert!(error.message.contains("component 1") && error.message.contains("tree 3"), "{error}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_key_stands_for_the_fixed_columns() {
    let (folder, keyless) = exported_example();
    let (folder, flags) = (folder.path(), "--pow-bits 6 --queries 100");
    let (proof, mut key) = (make(folder, "prove", flags), make(folder, "key", flags));
    let other_proof = make(folder, "prove", "--pow-bits 7 --queries 100");
    let with_key = |key: &[u8]| Verifier::load(folder.join("air.json")).unwrap().with_key(key);

    let fixed_file = folder.join("fixed/p0.npy");
    let mut fixed = fs::read(&fixed_file).unwrap();
    *fixed.last_mut().unwrap() ^= 1;
    fs::write(&fixed_file, fixed).unwrap();
    assert_rejected(keyless.verify(&proof), "other fixed columns");
    with_key(&key).unwrap().verify(&proof).unwrap();
    assert_rejected(with_key(&key).unwrap().verify(&other_proof), "not the key's");

    let in_root = key.len() - 40;
    key[in_root] ^= 1;
    assert!(matches!(with_key(&key), Err(Error::InvalidInput(_))));
}

#[test]
fn no_word_of_a_proof_can_change() {
    let (folder, verifier) = exported_example();
    let verifier = verifier.with_min_security(0);
    let mut proof = make(folder.path(), "prove", "--pow-bits 10 --queries 3 --fold-step 2");
    verifier.verify(&proof).unwrap();
    assert_rejected(verifier.verify(&[&proof[..], &[0]].concat()), "stray bytes");
    for place in (0..proof.len()).step_by(4) {
        assert_rejected(verifier.verify(&proof[..place]), "");
        proof[place] ^= 1;
        assert_rejected(verifier.verify(&proof), "");
        proof[place] ^= 1;
    }
}

#[test]
fn without_grinding_the_nonce_is_zero() {
    let (folder, verifier) = exported_example();
    let verifier = verifier.with_min_security(0);
    let mut proof = make(folder.path(), "prove", "--pow-bits 0 --queries 1");
    verifier.verify(&proof).unwrap();
    let mut reasons = (0..proof.len()).step_by(4).map(|place| {
        proof[place] ^= 1;
        let reason = verifier.verify(&proof).err().map(|error| error.to_string());
        proof[place] ^= 1;
        reason.unwrap()
    });
    assert!(reasons.any(|reason| reason.contains("unused nonce")));
}
