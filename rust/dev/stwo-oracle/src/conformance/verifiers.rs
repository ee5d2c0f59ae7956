//! Asks the program, and the crate behind gyre-stwo's `verify` feature, about a proof file.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Once;
use std::{fs, panic};

use anyhow::{Context, Result, bail, ensure};
use gyre_stwo_verifier::{Error, Verdict, Verifier};
use harness::conformance::{Call, Gyre, all_of};
use serde_json::{Value, json};

use super::difference::compare_values;
use crate::proof_file;
use crate::stark::{Proof, Statement};

#[derive(Clone, Copy)]
pub struct Verifiers<'a> {
    pub gyre: &'a Gyre,
    pub air: &'a Path,
    pub key: Option<&'a Path>,
}

impl Verifiers<'_> {
    /// Both must accept it as a proof of the statement's kind, and say the same of it.
    pub fn accept(&self, statement: &Statement, proof: &Path) -> Result<()> {
        let (printed, verdict) =
            match (self.ask_gyre(proof).json::<Value>(), self.ask_crate(proof)?) {
                (Ok(printed), Ok(verdict)) => (printed, verdict),
                (printed, verdict) => {
                    return all_of([
                        printed.map(drop),
                        verdict.map(drop).context("the verifier crate"),
                    ]);
                }
            };
        ensure!(verdict.is_hiding == statement.is_hiding, "the proof is of the other kind");
        let heights: BTreeMap<_, _> =
            statement.heights().map(|(name, _)| (name, verdict.rows.get(name))).collect();
        let expected = json!({
            "hiding": verdict.is_hiding,
            "heights": heights,
            "public": verdict.public_values,
            "security_bits": verdict.security_bits,
            "proven_bits": verdict.proven_bits,
        });
        let mut keys = expected.as_object().into_iter().flatten();
        keys.try_for_each(|(key, value)| compare_values(key, &printed[key], value))
    }

    pub fn reject(&self, proof: &Path) -> Result<()> {
        self.ask_gyre(proof).expect_false()?;
        match without_panic_messages(|| self.ask_crate(proof))? {
            Err(Error::Rejected(_)) => Ok(()),
            other => bail!("the verifier crate does not reject it: {other:?}"),
        }
    }

    fn ask_gyre(&self, proof: &Path) -> Call {
        let call = self.gyre.verify(self.air, proof);
        match self.key {
            Some(key) => call.flag("--key", key),
            None => call,
        }
    }

    fn ask_crate(&self, proof: &Path) -> Result<Result<Verdict, Error>> {
        let mut verifier = Verifier::load(self.air)?.with_min_security(0);
        if let Some(key) = self.key {
            verifier = verifier.with_key(&fs::read(key)?)?;
        }
        Ok(verifier.verify(&fs::read(proof)?))
    }
}

/// Stwo panics on some false proofs, which the crate catches. The message would look like a fault.
fn without_panic_messages<T>(work: impl FnOnce() -> T) -> T {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let is_stwos = info.location().is_some_and(|place| place.file().contains("/stwo-2."));
            if !(IS_QUIET.get() && is_stwos) {
                print(info);
            }
        }));
    });
    IS_QUIET.set(true);
    let result = work();
    IS_QUIET.set(false);
    result
}

/// Reads a proof file through the program's two exports, one of which must be this statement.
pub fn exported_proof(gyre: &Gyre, statement: &Statement, file: &Path) -> Result<Proof> {
    let export = || gyre.export().args([file]);
    let exported: Value = serde_json::from_slice(&export().args(["--statement"]).output()?)
        .context("the exported statement")?;
    let proof = Proof {
        lookup_nonce: exported["lookup_nonce"].as_u64().context("no lookup nonce is exported")?,
        lookup_sums: serde_json::from_value(exported["lookup_sums"].clone())
            .context("the exported lookup sums")?,
        stark_json: String::from_utf8(export().output()?)?,
    };
    compare_values("statement", &exported, &proof_file::exported_statement(statement, &proof))?;
    Ok(proof)
}
