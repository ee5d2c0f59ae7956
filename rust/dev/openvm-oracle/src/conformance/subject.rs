//! What must hold between Gyre and OpenVM on a true statement.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use harness::conformance::{Call, Expected, Gyre, Job, Workspace, all_of};
use harness::io::Folder;
use openvm_stark_backend::codec::Encode;
use openvm_stark_backend::prover::MatrixDimensions;

use super::reference::{Reference, prove};
use crate::statement::Trace;

const PROTOCOL: [&str; 2] = ["--protocol", "swirl"];
/// SWIRL cannot hide, and refuses to prove an AIR that does not say that it has no secret.
const PROVER_FLAGS: [&str; 3] = [PROTOCOL[0], PROTOCOL[1], "--reveal"];
const LEAST_COMPILED_ROWS: usize = 1 << 14;

/// Where the prover's key comes from.
pub enum KeySource {
    /// `gyre key`, with these flags.
    Gyre(Vec<OsString>),
    /// The prover makes one for itself from these flags.
    Flags(Vec<OsString>),
    Upstream,
}

/// Gyre at work on one statement.
pub struct Subject<'a> {
    gyre: &'a Gyre,
    pub reference: &'a Reference,
    /// Holds `air.json` and `traces/`.
    inputs: &'a Path,
    pub scratch: &'a Path,
}

impl<'a> Subject<'a> {
    /// Writes the reference's files. There is no subject in a run of the oracle alone.
    pub fn new(
        workspace: &Workspace<'a>,
        reference: &'a Reference,
        inputs: &'a Path,
    ) -> Result<Option<Self>> {
        let mut folder = Folder::default();
        reference.add_files(&mut folder)?;
        folder.add("transcript.txt", reference.transcript()?.into_bytes());
        folder.write(workspace.scratch)?;
        Ok(workspace.gyre.map(|gyre| Self { gyre, reference, inputs, scratch: workspace.scratch }))
    }

    /// The flags that ask for the reference's settings.
    pub fn params_flags(&self) -> Vec<OsString> {
        vec!["--params".into(), self.scratch.join("params.json").into()]
    }

    /// Has Gyre prove the statement, and compares both ways.
    pub fn compare(&self, source: &KeySource) -> Result<()> {
        let accepts_upstream = self.verify(&self.scratch.join("proof.bin")).expect_done();
        let (key, key_flags) = match source {
            KeySource::Gyre(flags) => {
                (self.compare_key(flags), vec!["--key".into(), self.own_key().into()])
            }
            KeySource::Flags(flags) => (Ok(()), flags.clone()),
            KeySource::Upstream => (Ok(()), vec!["--key".into(), self.upstream_key().into()]),
        };
        let proofs = self.compilations().iter().map(|when| self.compare_proof(&key_flags, when));
        all_of([accepts_upstream, key].into_iter().chain(proofs))
    }

    pub fn compare_key(&self, flags: &[OsString]) -> Result<()> {
        self.reference.compare_key(&exported_key(self.gyre, self.inputs, flags, &self.own_key())?)
    }

    /// What repeats the proof that [`Self::compare`] checked.
    pub fn job(&self) -> Job<'a> {
        let flags = PROVER_FLAGS.map(Into::into).into_iter().chain(self.params_flags()).collect();
        Job { inputs: self.inputs, flags, expected: Expected::File(self.own_proof()) }
    }

    /// A verifier must take any valid witness, and not only the smallest.
    pub fn accept_later_witnesses(&self) -> Result<()> {
        let Reference { keys, traces, .. } = self.reference;
        let proof = prove::<1>(keys, traces)??;
        keys.verify(&proof).context("OpenVM rejects its proof with later witnesses")?;
        let file = self.scratch.join("later-witnesses.bin");
        fs::write(&file, proof.encode_to_vec()?)?;
        self.verify(&file).expect_done()
    }

    /// Proves other traces under upstream's key.
    pub fn prove_other(&self, traces: &Path) -> Call {
        let call = self.gyre.prove(&self.air(), traces, &self.scratch.join("other.gyre"));
        call.args(PROVER_FLAGS).flag("--key", self.upstream_key())
    }

    pub fn verify(&self, proof: &Path) -> Call {
        self.gyre.verify(&self.air(), proof).args(PROTOCOL).flag("--key", self.upstream_key())
    }

    /// By default a race decides whether a GPU interprets a tall table or runs compiled code.
    fn compilations(&self) -> &[&str] {
        let is_tall = |trace: &Trace| trace.common.height() >= LEAST_COMPILED_ROWS;
        let compiles = self.gyre.device == "gpu" && self.reference.traces.iter().any(is_tall);
        if compiles { &["never", "first"] } else { &["never"] }
    }

    fn compare_proof(&self, key_flags: &[OsString], compilation: &str) -> Result<()> {
        let file = self.own_proof();
        let call = self.gyre.prove(&self.air(), &self.inputs.join("traces"), &file);
        call.args(PROVER_FLAGS).args(key_flags).flag("--compile", compilation).expect_done()?;
        let exported = self.gyre.export().args([&file]).output()?;
        all_of([
            self.reference.compare_proof(&exported),
            self.reference.verify_bytes(&exported).context("OpenVM rejects Gyre's proof"),
        ])
        .with_context(|| format!("with --compile {compilation}"))
    }

    fn air(&self) -> PathBuf {
        self.inputs.join("air.json")
    }

    fn own_proof(&self) -> PathBuf {
        self.scratch.join("proof.gyre")
    }

    fn own_key(&self) -> PathBuf {
        self.scratch.join("key.gyre")
    }

    fn upstream_key(&self) -> PathBuf {
        self.scratch.join("key.bin")
    }
}

/// Has Gyre write its key for the instance in `inputs` to `file`, and exports that.
pub fn exported_key(
    gyre: &Gyre,
    inputs: &Path,
    flags: &[OsString],
    file: &Path,
) -> Result<Vec<u8>> {
    let call = gyre.key(&inputs.join("air.json"), &inputs.join("traces"), file);
    call.args(PROTOCOL).args(flags).expect_done()?;
    gyre.export().flag("--key", file).output()
}
