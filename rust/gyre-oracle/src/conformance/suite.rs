//! Runs checks, each in a temporary folder that outlives only a failure, and keeps the score.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::checks::Reference;
use super::coverage::Coverage;
use super::{Gyre, vectors};
use crate::io::Instance;
use crate::random::{Case, Profile, generate};
use crate::settings::{Hash, Settings};
use crate::stark::Statement;

#[derive(Default)]
pub struct Suite {
    /// Without it, Stwo only proves and verifies each case itself.
    gyre: Option<Gyre>,
    coverage: Coverage,
    pub passed: usize,
    pub failed: usize,
}

impl Suite {
    pub fn new(gyre: Option<Gyre>) -> Self {
        Self { gyre, ..Self::default() }
    }

    /// Runs each folder of `root` that has `air.json` and `traces/`, under every hash.
    pub fn run_examples(&mut self, root: &Path) -> Result<()> {
        let entries = fs::read_dir(root).with_context(|| root.display().to_string())?;
        let mut folders =
            entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>()?;
        folders
            .retain(|folder| folder.join("air.json").is_file() && folder.join("traces").is_dir());
        ensure!(!folders.is_empty(), "{} holds no example", root.display());
        folders.sort();
        for folder in &folders {
            for hash in Hash::ALL {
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
                self.check(&format!("{} under {hash}", folder.display()), |suite, scratch| {
                    suite.compare(folder, &settings, scratch)
                })?;
            }
        }
        Ok(())
    }

    pub fn run_random_case(&mut self, seed: u64, index: u64) -> Result<()> {
        let Case { folder, settings } = generate(&Profile::of_case(index), seed, index);
        let name = format!("case {index} of seed {seed} ({})", settings.flags().join(" "));
        self.check(&name, |suite, scratch| {
            folder.write(scratch)?;
            // An AIR without columns or public values has no file there.
            fs::create_dir_all(scratch.join("traces"))?;
            suite.compare(scratch, &settings, scratch)
        })
    }

    pub fn run_negative_controls(&mut self, seed: u64) -> Result<()> {
        for hash in Hash::ALL {
            // One query leaves a sibling in the first FRI layer's witness to tamper with.
            let profile =
                Profile { tallest_log_rows: 6..=6, queries: 1..=1, ..Profile::ordinary(hash) };
            let Case { folder, settings } = generate(&profile, seed, 0);
            self.check(&format!("tampered proofs under {hash}"), |suite, scratch| {
                folder.write(scratch)?;
                let instance = Instance::load(scratch)?;
                let reference = Reference::new(Statement::new(&instance, &settings)?)?;
                reference.reject_tampering(suite.gyre.as_ref(), scratch, scratch)
            })?;
        }
        Ok(())
    }

    pub fn check_vectors(&mut self, root: &Path) {
        self.score("stored vectors", vectors::check(root));
    }

    pub fn print_coverage(&self) {
        print!("Cases with each feature:\n{}", self.coverage);
    }

    pub fn require_full_coverage(&mut self) {
        let missing = self.coverage.missing().join("; ");
        self.score(
            "coverage",
            if missing.is_empty() { Ok(()) } else { Err(anyhow!("no case had: {missing}")) },
        );
    }

    fn compare(&mut self, inputs: &Path, settings: &Settings, scratch: &Path) -> Result<()> {
        let instance = Instance::load(inputs)?;
        let reference = Reference::new(Statement::new(&instance, settings)?)?;
        self.coverage.record(&reference, settings)?;
        match &self.gyre {
            Some(gyre) => reference.compare(gyre, settings, inputs, scratch),
            None => Ok(()),
        }
    }

    fn check(
        &mut self,
        name: &str,
        body: impl FnOnce(&mut Self, &Path) -> Result<()>,
    ) -> Result<()> {
        let scratch = tempfile::Builder::new().prefix("gyre-conformance-").tempdir()?;
        // Stwo panics on some malformed proofs, which fails this check and not the run.
        let result = panic::catch_unwind(AssertUnwindSafe(|| body(self, scratch.path())))
            .unwrap_or_else(|_| Err(anyhow!("a panic, shown on standard error")));
        let keep_files = |error| anyhow!("{error:#}\n  files kept in {}", scratch.keep().display());
        self.score(name, result.map_err(keep_files));
        Ok(())
    }

    fn score(&mut self, name: &str, result: Result<()>) {
        match result {
            Ok(()) => self.passed += 1,
            Err(error) => {
                self.failed += 1;
                println!("FAILED {name}\n  {error:#}");
            }
        }
    }
}
