//! Runs checks side by side, each in a folder that outlives only a failure, and keeps the score.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;

use anyhow::{Result, anyhow, ensure};

use super::coverage::Coverage;
use super::{Features, Gyre};

const NOT_POISONED: &str = "no check runs while the lock is held";

type Body = dyn FnOnce(&Workspace) -> Result<()> + Send;

pub struct Check {
    /// Fit to name a folder.
    name: String,
    body: Box<Body>,
}

impl Check {
    pub fn new(
        name: impl Into<String>,
        body: impl FnOnce(&Workspace) -> Result<()> + Send + 'static,
    ) -> Self {
        Self { name: name.into(), body: Box::new(body) }
    }
}

/// What one check works with.
pub struct Workspace<'a> {
    /// Without it, upstream only proves and verifies the case itself.
    pub gyre: Option<&'a Gyre>,
    pub(super) simulator: Option<&'a Gyre>,
    /// An empty folder.
    pub scratch: &'a Path,
    coverage: &'a Mutex<Coverage>,
}

impl Workspace<'_> {
    pub fn record(&self, features: Features) {
        self.coverage.lock().expect(NOT_POISONED).record(features);
    }
}

/// Reports every failure among independent results, since which of them fail locates the fault.
pub fn all_of(results: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let faults: Vec<_> =
        results.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(faults.is_empty(), "{}", faults.join("\n  "));
    Ok(())
}

pub struct Suite {
    pub gyre: Option<Gyre>,
    pub simulator: Option<Gyre>,
    pub jobs: usize,
    /// Holds every check's folder, whatever its result.
    pub keep: Option<PathBuf>,
}

pub struct Score {
    pub passed: usize,
    pub failed: usize,
    pub coverage: Coverage,
}

impl Suite {
    pub fn run(&self, checks: Vec<Check>) -> Score {
        let total = checks.len();
        let (pending, coverage) = (Mutex::new(checks.into_iter()), Mutex::default());
        let next = || pending.lock().expect(NOT_POISONED).next();
        let count_failures = || {
            let mut failed = 0;
            while let Some(Check { name, body }) = next() {
                if let Err(error) = self.run_one(&name, body, &coverage) {
                    println!("FAILED {name}\n  {error:#}");
                    failed += 1;
                }
            }
            failed
        };
        let failed: usize = thread::scope(|scope| {
            let workers: Vec<_> = (0..self.jobs).map(|_| scope.spawn(count_failures)).collect();
            workers.into_iter().map(|worker| worker.join().expect("panics are caught")).sum()
        });
        let coverage = coverage.into_inner().expect(NOT_POISONED);
        Score { passed: total - failed, failed, coverage }
    }

    fn run_one(&self, name: &str, body: Box<Body>, coverage: &Mutex<Coverage>) -> Result<()> {
        let run_in = |scratch: &Path| {
            let (gyre, simulator) = (self.gyre.as_ref(), self.simulator.as_ref());
            let workspace = Workspace { gyre, simulator, scratch, coverage };
            // Upstream panics on some malformed inputs, which fails this check and not the run.
            panic::catch_unwind(AssertUnwindSafe(|| body(&workspace)))
                .unwrap_or_else(|_| Err(anyhow!("a panic, shown on standard error")))
        };
        if let Some(root) = &self.keep {
            let scratch = root.join(name);
            ensure!(!scratch.exists(), "{} is left from another run", scratch.display());
            fs::create_dir_all(&scratch)?;
            return run_in(&scratch);
        }
        let scratch = tempfile::Builder::new().prefix(&format!("gyre-{name}-")).tempdir()?;
        run_in(scratch.path())
            .map_err(|error| anyhow!("{error:#}\n  files kept in {}", scratch.keep().display()))
    }
}
