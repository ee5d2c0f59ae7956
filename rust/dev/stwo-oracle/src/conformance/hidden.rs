//! What must hold for a hidden proof. It is random, so there are no bytes to compare it with: Gyre's
//! verifier and Stwo's must agree on it instead.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use harness::conformance::{Expected, Gyre, Job, Placement, Workspace, all_of};
use harness::io::{Folder, Instance, json_file};
use serde_json::Value;

use super::difference::compare_proof_files;
use super::features::hidden_features;
use super::tampering::{self, tampered};
use super::verifiers::{Verifiers, exported_proof};
use crate::proof_file;
use crate::settings::{Hash, Settings};
use crate::stark::{Proof, Statement};

/// What a case does besides making one proof and verifying it.
pub struct Extras {
    pub has_key: bool,
    /// Picks one of the ways to damage the proof. `None` is for all of them.
    pub damage_turn: Option<u64>,
    pub placement: Option<Placement>,
}

/// Has Gyre prove the instance in `inputs` hidden, with settings as near these as hiding allows.
pub fn check(
    workspace: &Workspace,
    inputs: &Path,
    instance: &Instance,
    revealed: &Settings,
    extras: &Extras,
) -> Result<()> {
    // Stwo's prover makes no hidden proof, so the oracle alone has nothing to check.
    let Some(gyre) = workspace.gyre else { return Ok(()) };
    let settings = hidden_settings(instance, revealed)?;
    let folder = workspace.scratch.join("hidden");
    copy_as_secret(inputs, &folder)?;
    let statement = Statement::new(instance, &settings)?;
    workspace.record(hidden_features(&statement, &settings, extras.has_key));
    let subject = Subject { gyre, statement, settings, folder };
    subject
        .check(workspace, extras)
        .with_context(|| format!("hidden, {}", settings.flags().join(" ")))
}

fn hidden_settings(instance: &Instance, revealed: &Settings) -> Result<Settings> {
    let mut unlifted = Settings { is_hiding: true, log_lifting: None, ..*revealed };
    if revealed.hash == Hash::Poseidon252 {
        // It is slow, and hiding makes the short tables that it is given far larger.
        unlifted.log_blowup = revealed.log_blowup.min(2);
        unlifted.pow_bits = revealed.pow_bits.min(4);
    }
    let least = Statement::new(instance, &unlifted)?.log_leaves();
    Ok(Settings { log_lifting: revealed.log_lifting.filter(|&own| own >= least), ..unlifted })
}

/// An example may say that it has no secret, which no flag overrides.
fn copy_as_secret(inputs: &Path, copy: &Path) -> Result<()> {
    let mut folder = Folder::read(inputs)?;
    let mut air: Value = serde_json::from_slice(folder.get("air.json").context("no AIR")?)?;
    air.as_object_mut().context("the AIR is no object")?.shift_remove("secret");
    folder.add("air.json", json_file(&air));
    folder.write(copy)?;
    Ok(fs::create_dir_all(copy.join("traces"))?)
}

struct Subject<'a> {
    gyre: &'a Gyre,
    statement: Statement<'a>,
    settings: Settings,
    /// Holds the instance, and what is made of it.
    folder: PathBuf,
}

impl Subject<'_> {
    fn check(&self, workspace: &Workspace, extras: &Extras) -> Result<()> {
        let (air, file) = (self.folder.join("air.json"), self.folder.join("hidden.gyre"));
        let key =
            extras.has_key.then(|| self.make_key(&self.settings, "hidden.key")).transpose()?;
        let prove = self.gyre.prove(&air, &self.folder.join("traces"), &file);
        match &key {
            Some(key) => prove.flag("--key", key).expect_done()?,
            None => prove.args(self.settings.flags()).expect_done()?,
        }

        let keyless = Verifiers { gyre: self.gyre, air: &air, key: None };
        let verifiers = Verifiers { key: key.as_deref(), ..keyless };
        let accept = |file: &Path| keyless.accept(&self.statement, file);
        let proof = exported_proof(self.gyre, &self.statement, &file)?;
        let encoded = proof_file::encode(&self.statement, &proof)?;
        let mut results = vec![
            // The damaged proofs are encoded likewise, so they differ in nothing else.
            compare_proof_files(&fs::read(&file)?, &encoded),
            accept(&file),
            self.reject_damage(&verifiers, &proof, extras.damage_turn),
        ];
        if key.is_some() {
            results.push(verifiers.accept(&self.statement, &file));
            results.push(self.reject_under_revealed_key(&keyless, &file));
        }
        let flags = self.settings.flags().into_iter().map(Into::into).collect();
        let job = Job { inputs: &self.folder, flags, expected: Expected::Hidden(&accept) };
        results.extend(extras.placement.map(|placement| placement.compare(workspace, &job)));
        all_of(results)
    }

    fn make_key(&self, settings: &Settings, name: &str) -> Result<PathBuf> {
        let [air, traces, key] = ["air.json", "traces", name].map(|own| self.folder.join(own));
        self.gyre.key(&air, &traces, &key).args(settings.flags()).expect_done()?;
        Ok(key)
    }

    fn reject_damage(&self, verifiers: &Verifiers, proof: &Proof, turn: Option<u64>) -> Result<()> {
        let mut places = tampering::hidden_places(&proof.stark()?);
        if let Some(turn) = turn {
            places = vec![places.swap_remove(turn as usize % places.len())];
        }
        let file = self.folder.join("tampered.gyre");
        for place in places {
            let encoded = proof_file::encode(&self.statement, &tampered(proof, &place)?)?;
            fs::write(&file, encoded.bytes())?;
            verifiers.reject(&file).with_context(|| format!("a changed {place}"))?;
        }
        Ok(())
    }

    /// The key has the proof's lifting size, so its shape differs only in its kind.
    fn reject_under_revealed_key(&self, keyless: &Verifiers, file: &Path) -> Result<()> {
        let log_lifting = self.statement.config.lifting_log_size;
        let settings = Settings { is_hiding: false, log_lifting, ..self.settings };
        let key = self.make_key(&settings, "revealed.key")?;
        Verifiers { key: Some(&key), ..*keyless }.reject(file).context("under a revealed key")
    }
}
