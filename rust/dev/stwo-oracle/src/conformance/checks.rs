//! What must hold for one statement.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gyre_stwo_verifier::Verifier;
use serde_json::{Value, json};
use stwo::core::fields::m31::P;

use super::difference::{compare_proof_files, compare_stark_json, compare_values};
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
        let export = |flags: &[&str]| -> Result<String> {
            Ok(String::from_utf8(gyre.export().args([&gyre_file]).args(flags).output()?)?)
        };
        let mut results = vec![gyre.verify(&air, &stwo_file).expect_done()];
        let prove = gyre.prove(&air, &inputs.join("traces"), &gyre_file).args(settings.flags());
        match prove.expect_done().and_then(|()| export(&[])) {
            Ok(stark_json) => results.extend([
                compare_proof_files(&fs::read(&gyre_file)?, &encoded),
                compare_stark_json(&stark_json, &self.proof.stark_json),
                self.verify_export(stark_json, &export(&["--statement"])?),
                verify_file(gyre, &air, &gyre_file),
            ]),
            Err(error) => results.push(Err(error)),
        }
        all_of(results)
    }

    /// Verifies Gyre's proof with Stwo, from the two exports alone.
    fn verify_export(&self, stark_json: String, statement_json: &str) -> Result<()> {
        let exported: Value =
            serde_json::from_str(statement_json).context("the exported statement")?;
        let proof = Proof {
            lookup_nonce: exported["lookup_nonce"]
                .as_u64()
                .context("no lookup nonce is exported")?,
            lookup_sums: serde_json::from_value(exported["lookup_sums"].clone())
                .context("the exported lookup sums")?,
            stark_json,
        };
        compare_values(
            "statement",
            &exported,
            &proof_file::exported_statement(&self.statement, &proof),
        )?;
        stark::verify(&self.statement, &self.fixed_root, &proof)
            .context("Stwo rejects Gyre's proof")
    }

    /// Changes one value at a time, keeping it canonical, and expects both verifiers to object.
    /// `folder` holds the instance.
    pub fn reject_tampering(&self, gyre: Option<&Gyre>, folder: &Path) -> Result<()> {
        let file = folder.join("tampered.gyre");
        let places = [
            "/sampled_values/1/0/0/0/0",
            "/queried_values/1/0/0",
            "/fri_proof/first_layer/fri_witness/0/0/0",
            "/fri_proof/last_layer_poly/coeffs/0/0/0",
        ];
        for place in places {
            let mut stark = self.proof.stark()?;
            let value =
                stark.pointer_mut(place).with_context(|| format!("the proof has no {place}"))?;
            *value = ((value.as_u64().context("not a number")? + 1) % u64::from(P)).into();
            let tampered = Proof { stark_json: stark.to_string(), ..self.proof.clone() };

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

/// As gyre-stwo's `verify` feature does, with no key. Its figures must be the program's.
fn verify_file(gyre: &Gyre, air: &Path, proof: &Path) -> Result<()> {
    let verifier = Verifier::load(air)?.with_min_security(0);
    let verdict = verifier.verify(&fs::read(proof)?).context("the verifier crate")?;
    let printed: Value = gyre.verify(air, proof).json()?;
    compare_values(
        "the bits of security, and those proven",
        &json!([printed["security_bits"], printed["proven_bits"]]),
        &json!([verdict.security_bits, verdict.proven_bits]),
    )
}
