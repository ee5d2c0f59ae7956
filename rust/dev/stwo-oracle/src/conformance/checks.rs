//! What must hold for the revealed proof of one statement.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::difference::{compare_proof_files, compare_stark_json};
use super::tampering::{PLACES, tampered};
use super::verifiers::{Verifiers, exported_proof};
use crate::proof_file;
use crate::settings::Settings;
use crate::stark::{self, Proof, Statement};
use harness::conformance::{Gyre, all_of};

/// Stwo's proof in Gyre's format.
pub const STWO_FILE: &str = "stwo.gyre";

/// A statement with Stwo's proof of it, which Stwo's verifier has accepted.
pub struct Reference<'a> {
    pub statement: Statement<'a>,
    pub proof: Proof,
    fixed_root: Value,
}

impl<'a> Reference<'a> {
    pub fn new(statement: Statement<'a>) -> Result<Self> {
        let proof = stark::prove(&statement).context("Stwo cannot prove the statement")?;
        let fixed_root = proof.fixed_root()?;
        stark::verify(&statement, &fixed_root, &proof).context("Stwo rejects its own proof")?;
        Ok(Self { statement, proof, fixed_root })
    }

    /// Has Gyre prove the instance in `inputs`, and compares both ways. Proofs go in `scratch`.
    pub fn compare(
        &self,
        gyre: &Gyre,
        settings: &Settings,
        inputs: &Path,
        scratch: &Path,
    ) -> Result<()> {
        let (gyre_file, stwo_file) = (scratch.join("gyre.gyre"), scratch.join(STWO_FILE));
        let encoded = proof_file::encode(&self.statement, &self.proof)?;
        fs::write(&stwo_file, encoded.bytes())?;
        fs::write(scratch.join("stwo.json"), &self.proof.stark_json)?;

        let air = inputs.join("air.json");
        let mut results = vec![gyre.verify(&air, &stwo_file).expect_done()];
        let prove = gyre.prove(&air, &inputs.join("traces"), &gyre_file).args(settings.flags());
        match prove.expect_done() {
            Ok(()) => results.extend([
                compare_proof_files(&fs::read(&gyre_file)?, &encoded),
                self.compare_export(gyre, &gyre_file),
                Verifiers { gyre, air: &air, key: None }.accept(&self.statement, &gyre_file),
            ]),
            Err(error) => results.push(Err(error)),
        }
        all_of(results)
    }

    /// Also verifies Gyre's proof with Stwo, from the two exports alone.
    fn compare_export(&self, gyre: &Gyre, file: &Path) -> Result<()> {
        let proof = exported_proof(gyre, &self.statement, file)?;
        all_of([
            compare_stark_json(&proof.stark_json, &self.proof.stark_json),
            stark::verify(&self.statement, &self.fixed_root, &proof)
                .context("Stwo rejects Gyre's proof"),
        ])
    }

    /// Expects both verifiers to object to each changed value. `folder` holds the instance.
    pub fn reject_tampering(&self, gyre: Option<&Gyre>, folder: &Path) -> Result<()> {
        let file = folder.join("tampered.gyre");
        for place in PLACES {
            let tampered = tampered(&self.proof, place)?;
            let verdict = stark::verify(&self.statement, &self.fixed_root, &tampered);
            ensure!(verdict.is_err(), "Stwo accepts a changed {place}");
            if let Some(gyre) = gyre {
                fs::write(&file, proof_file::encode(&self.statement, &tampered)?.bytes())?;
                gyre.verify(&folder.join("air.json"), &file)
                    .expect_false()
                    .with_context(|| format!("a changed {place}"))?;
            }
        }
        Ok(())
    }
}
