//! Compares the `gyre` program with Stwo: the bytes of their proofs, and each one's verdict on the
//! other's.

mod checks;
mod difference;
mod features;
mod profile;
mod vectors;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use harness::Protocol;
use harness::conformance::{Check, Job, Oracle, Workspace, load_with_features};
use harness::io::{Folder, Instance};

use self::checks::{Reference, STWO_FILE};
use self::features::features;
use self::profile::{Case, Profile};
use crate::settings::{Hash, Settings};
use crate::stark::Statement;

pub struct Stwo;

impl Oracle for Stwo {
    const ABOUT: &str =
        "Compares Gyre with Stwo 2.3.0, byte for byte and both ways, on examples and random AIRs";

    fn example_checks(name: &str, folder: &Path) -> Vec<Check> {
        let check = |hash| {
            // Gyre's defaults, but for the 26 grinding bits.
            let settings = Settings {
                hash,
                pow_bits: 10,
                queries: 70,
                log_blowup: 1,
                fold_step: 1,
                log_last_layer: 0,
                log_lifting: None,
            };
            let folder = folder.to_owned();
            let name = format!("example-{name}-{hash}");
            Check::new(name, move |workspace| {
                let instance = Instance::load(&folder, Protocol::Circle)?;
                compare(workspace, &folder, &instance, &settings)
            })
        };
        Hash::ALL.map(check).into()
    }

    fn random_check(seed: u64, index: u64) -> Check {
        Check::new(format!("seed-{seed}-case-{index}"), move |workspace| {
            let profile = Profile::of_case(index);
            let case = profile.generate(seed, index);
            compare_random(workspace, &profile, &case).context(case.settings.flags().join(" "))
        })
    }

    fn standing_checks(seed: u64) -> Vec<Check> {
        let check = |hash| {
            let name = format!("tampered-{hash}");
            Check::new(name, move |workspace| reject_tampering(workspace, hash, seed))
        };
        Hash::ALL.map(check).into()
    }

    fn vectors() -> Result<Vec<(&'static str, Folder)>> {
        vectors::make_all()
    }
}

fn compare_random(workspace: &Workspace, profile: &Profile, case: &Case) -> Result<()> {
    let inputs = workspace.scratch;
    case.folder.write(inputs)?;
    // An AIR without columns, inputs or public values has no file there.
    fs::create_dir_all(inputs.join("traces"))?;
    let (instance, features) = load_with_features(inputs, profile.shape.dialect)?;
    workspace.record(features);
    compare(workspace, inputs, &instance, &case.settings)?;
    let flags = case.settings.flags().into_iter().map(Into::into).collect();
    let job = Job { inputs, flags, proof: inputs.join(STWO_FILE) };
    profile.placement.map_or(Ok(()), |placement| placement.compare(workspace, &job))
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

fn reject_tampering(workspace: &Workspace, hash: Hash, seed: u64) -> Result<()> {
    // One query leaves a sibling in the first FRI layer's witness to tamper with.
    let mut profile = Profile { queries: 1..=1, ..Profile::ordinary(hash) };
    profile.shape.tallest_log_rows = 6..=6;
    let Case { folder, settings } = profile.generate(seed, 0);
    folder.write(workspace.scratch)?;
    let instance = Instance::load(workspace.scratch, Protocol::Circle)?;
    let reference = Reference::new(Statement::new(&instance, &settings)?)?;
    reference.reject_tampering(workspace.gyre, workspace.scratch)
}
