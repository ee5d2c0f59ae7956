//! Compares the `gyre` program with Stwo: the bytes of their proofs, and each one's verdict on the
//! other's. Of a hidden proof only the verdicts can be compared.

mod checks;
mod difference;
mod features;
mod hidden;
mod profile;
mod tampering;
mod vectors;
mod verifiers;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use harness::Protocol;
use harness::conformance::{Check, Expected, Job, Oracle, Workspace, load_with_features};
use harness::io::{Folder, Instance, json_file};
use serde_json::json;

use self::checks::{Reference, STWO_FILE};
use self::features::features;
use self::hidden::Extras;
use self::profile::{Case, Profile};
use crate::settings::{Hash, Settings};
use crate::stark::Statement;

pub struct Stwo;

impl Oracle for Stwo {
    const ABOUT: &str =
        "Compares Gyre with Stwo 2.3.0, byte for byte and both ways, on examples and random AIRs";
    const PROTOCOL: Protocol = Protocol::Circle;

    fn example_checks(name: &str, folder: &Path) -> Vec<Check> {
        let check = |hash| {
            let settings = quick_settings(hash);
            let folder = folder.to_owned();
            let name = format!("example-{name}-{hash}");
            Check::new(name, move |workspace| {
                let instance = Instance::load(&folder, Protocol::Circle)?;
                compare(workspace, &folder, &instance, &settings)?;
                let extras = Extras {
                    has_key: hash == Hash::Blake2s,
                    damage_turn: Some(hash as u64),
                    placement: None,
                };
                hidden::check(workspace, &folder, &instance, &settings, &extras)
            })
        };
        Hash::ALL.map(check).into()
    }

    fn random_check(seed: u64, index: u64) -> Check {
        Check::new(format!("seed-{seed}-case-{index}"), move |workspace| {
            let profile = Profile::of_case(index);
            let case = profile.generate(seed, index);
            compare_random(workspace, index, &profile, &case)
                .context(case.settings.flags().join(" "))
        })
    }

    fn standing_checks(seed: u64) -> Vec<Check> {
        let check = |hash| {
            let name = format!("tampered-{hash}");
            Check::new(name, move |workspace| reject_tampering(workspace, hash, seed))
        };
        let on_edge = Check::new("size-on-its-edge", hide_on_edge);
        Hash::ALL.map(check).into_iter().chain([on_edge]).collect()
    }

    fn vectors() -> Result<Vec<(&'static str, Folder)>> {
        vectors::make_all()
    }
}

/// Gyre's defaults, but for the 26 grinding bits.
fn quick_settings(hash: Hash) -> Settings {
    Settings {
        hash,
        pow_bits: 10,
        queries: 70,
        log_blowup: 1,
        fold_step: 1,
        log_last_layer: 0,
        log_lifting: None,
        is_hiding: false,
    }
}

fn compare_random(workspace: &Workspace, index: u64, profile: &Profile, case: &Case) -> Result<()> {
    let inputs = workspace.scratch;
    case.folder.write(inputs)?;
    // An AIR without columns, inputs or public values has no file there.
    fs::create_dir_all(inputs.join("traces"))?;
    let (instance, features) = load_with_features(inputs, profile.shape.dialect)?;
    workspace.record(features);
    compare(workspace, inputs, &instance, &case.settings)?;
    let flags = case.settings.flags().into_iter().map(Into::into).collect();
    let job = Job { inputs, flags, expected: Expected::File(inputs.join(STWO_FILE)) };
    let placement = profile.placement;
    placement.map_or(Ok(()), |placement| placement.compare(workspace, &job))?;
    // The hashes take turns too, so the keys' period is no multiple of 3.
    let extras = Extras { has_key: index.is_multiple_of(7), damage_turn: Some(index), placement };
    hidden::check(workspace, inputs, &instance, &case.settings, &extras)
}

fn compare(
    workspace: &Workspace,
    inputs: &Path,
    instance: &Instance,
    settings: &Settings,
) -> Result<()> {
    let reference = Reference::new(Statement::new(instance, settings)?)?;
    let mut features = features(&reference.statement, settings);
    let nonce = reference.proof.stark()?["proof_of_work"].as_u64().context("no nonce")?;
    for hash in Hash::ALL {
        features.add(format!("nonce past 2^32, {hash}"), settings.hash == hash && nonce >> 32 != 0);
    }
    workspace.record(features);
    match workspace.gyre {
        Some(gyre) => reference.compare(gyre, settings, inputs, workspace.scratch),
        None => Ok(()),
    }
}

/// With 8 rows and 3 queries, *n* + 3*h*/2 is exactly 32. Few random cases meet a power of two.
fn hide_on_edge(workspace: &Workspace) -> Result<()> {
    let table = json!({"name": "bits", "columns": ["bit"], "constraints": ["bit^3 - bit"]});
    let mut folder = Folder::default();
    folder.add("air.json", json_file(&json!({"gyre_air": 1, "tables": [table]})));
    folder.add("traces/bits.csv", format!("bit\n{}", "0\n1\n".repeat(4)).into_bytes());
    folder.write(workspace.scratch)?;
    let instance = Instance::load(workspace.scratch, Protocol::Circle)?;
    let settings = Settings { queries: 3, ..quick_settings(Hash::Blake2s) };
    let extras = Extras { has_key: false, damage_turn: None, placement: None };
    hidden::check(workspace, workspace.scratch, &instance, &settings, &extras)
}

fn reject_tampering(workspace: &Workspace, hash: Hash, seed: u64) -> Result<()> {
    // One query leaves a sibling in the first FRI layer's witness to tamper with.
    let mut profile = Profile { queries: 1..=1, ..Profile::ordinary(hash) };
    profile.shape.tallest_log_rows = 6..=6;
    let Case { folder, settings } = profile.generate(seed, 0);
    folder.write(workspace.scratch)?;
    let instance = Instance::load(workspace.scratch, Protocol::Circle)?;
    let reference = Reference::new(Statement::new(&instance, &settings)?)?;
    reference.reject_tampering(workspace.gyre, workspace.scratch)?;
    let extras = Extras { has_key: false, damage_turn: None, placement: None };
    hidden::check(workspace, workspace.scratch, &instance, &settings, &extras)
}
