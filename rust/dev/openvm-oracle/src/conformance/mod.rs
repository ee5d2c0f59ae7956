//! Compares the `gyre` program with OpenVM: the bytes of their proofs, and each one's verdict on
//! the other's.

mod falsehoods;
mod features;
mod presets;
mod profile;
mod reference;
mod subject;
mod vectors;

use std::path::Path;

use anyhow::Result;
use harness::Protocol;
use harness::conformance::{Check, Oracle, Workspace, all_of};
use harness::io::{Folder, json_file};
use harness::random::rng_of_case;
use serde_json::json;

use self::falsehoods::{Flaw, break_trace, damage_proof, refuse_trace, reject_proof};
use self::features::features;
use self::presets::{Preset, compare_app_keys};
use self::profile::{Case, Profile};
use self::reference::Reference;
use self::subject::{KeySource, Subject};
use crate::keccak;
use crate::statement::Trace;
use crate::table_air::LastRow;

const SMALL_APP: Preset = Preset::App { log_stack: 12 };
const KECCAK_LOG_ROWS: u32 = 6;

pub struct OpenVm;

impl Oracle for OpenVm {
    const ABOUT: &str =
        "Compares Gyre with OpenVM 2.0.1, byte for byte and both ways, on examples and random AIRs";
    const PROTOCOL: Protocol = Protocol::Swirl;

    fn example_checks(name: &str, folder: &Path) -> Vec<Check> {
        let check = |preset: Preset| {
            let folder = folder.to_owned();
            let name = format!("example-{name}-{}", preset.name());
            Check::new(name, move |workspace| preset.compare(workspace, &folder))
        };
        [SMALL_APP, Preset::Test].map(check).into()
    }

    fn random_check(seed: u64, index: u64) -> Check {
        let name = format!("seed-{seed}-case-{index}");
        Check::new(name, move |workspace| compare_random(workspace, seed, index))
    }

    fn standing_checks(_seed: u64) -> Vec<Check> {
        let on_counter = |preset: Preset| {
            Check::new(format!("preset-{}", preset.name()), move |workspace| {
                counter().write(workspace.scratch)?;
                preset.compare(workspace, workspace.scratch)
            })
        };
        vec![
            on_counter(Preset::Leaf),
            on_counter(Preset::Internal),
            Check::new("keccak", compare_keccak),
            Check::new("app-keys", |workspace| {
                counter().write(workspace.scratch)?;
                compare_app_keys(workspace, workspace.scratch)
            }),
        ]
    }

    fn vectors() -> Result<Vec<(&'static str, Folder)>> {
        vectors::make_all()
    }
}

fn compare_random(workspace: &Workspace, seed: u64, index: u64) -> Result<()> {
    let (rng, profile) = (&mut rng_of_case(seed, index), Profile::of_case(index));
    let Case { mut instance, keys, recipe_features, .. } =
        profile.generate(rng, workspace.scratch)?;
    let reference = Reference::new(keys, Trace::all_of(&instance)?)?;

    // The costlier checks take turns.
    let has_later_witnesses = index % 8 == 1;
    // Gyre takes no trace of the columns that it fills itself, so it would not see a changed one.
    let is_supplied = !profile.shape.dialect.computes;
    let flaw = if is_supplied && (index.is_multiple_of(2) || index % 60 == 9) {
        break_trace(rng, &reference, &mut instance)?
    } else {
        None
    };
    let damaged = damage_proof(rng, &reference);
    let mut features = features(&reference.keys, &reference.traces);
    features.add("broken constraint", flaw == Some(Flaw::Constraint));
    features.add("unbalanced bus", flaw == Some(Flaw::Bus));
    features.add("damaged proof", damaged.is_some());
    features.add("later witnesses", has_later_witnesses);
    features.append(recipe_features);
    workspace.record(features);

    let Some(subject) = Subject::new(workspace, &reference, workspace.scratch)? else {
        return Ok(());
    };
    let mut results = match profile.last_row {
        LastRow::ThroughTransition => vec![subject.compare(&KeySource::Upstream)],
        LastRow::AsWritten if index % 4 == 3 => {
            vec![
                subject.compare_key(&subject.params_flags()),
                subject.compare(&KeySource::Upstream),
            ]
        }
        LastRow::AsWritten => vec![subject.compare(&KeySource::Gyre(subject.params_flags()))],
    };
    results.extend(flaw.map(|_| refuse_trace(&subject, &instance)));
    results.extend(damaged.map(|bytes| reject_proof(&subject, &bytes)));
    results.extend(has_later_witnesses.then(|| subject.accept_later_witnesses()));
    results.extend(profile.placement.map(|placement| placement.compare(workspace, &subject.job())));
    all_of(results)
}

fn compare_keccak(workspace: &Workspace) -> Result<()> {
    let trace = keccak::trace(KECCAK_LOG_ROWS)?;
    keccak::write_instance(&trace, workspace.scratch)?;
    let reference = Reference::new(keccak::keys(SMALL_APP.params())?, vec![trace])?;
    let subject = Subject::new(workspace, &reference, workspace.scratch)?;
    subject.map_or(Ok(()), |subject| subject.compare(&KeySource::Upstream))
}

/// For the tall presets, under which each fixed or cached group would cost a commitment of millions
/// of rows.
fn counter() -> Folder {
    let table = json!({
        "name": "counter",
        "columns": ["up", "down"],
        "constraints": ["first * up", "(1 - last) * (next(up) - up - 1)"],
        "lookups": [
            {"bus": "steps", "values": ["up"]},
            {"bus": "steps", "values": ["down"], "count": -1},
        ],
    });
    let rows: String = (0..32).map(|up| format!("{up},{}\n", 31 - up)).collect();
    let mut folder = Folder::default();
    folder.add("air.json", json_file(&json!({"gyre_air": 1, "tables": [table]})));
    folder.add("traces/counter.csv", format!("up,down\n{rows}").into_bytes());
    folder
}
