//! Proves a case again on some backend and ranks, in each tier.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{Call, Features, Gyre, Workspace};

const TIERS: [&str; 3] = ["resident", "recomputed", "spilled"];
/// Taken in turn, by the device and then by the simulator. Most are few, since the share of one
/// among many ranks is too small to spill.
const RANKS: [u32; 8] = [1, 1, 2, 2, 2, 4, 16, 8];

pub struct Job<'a> {
    /// Holds `air.json` and `traces/`.
    pub inputs: &'a Path,
    /// Those of `gyre prove` that decide the proof.
    pub flags: Vec<OsString>,
    pub expected: Expected<'a>,
}

pub enum Expected<'a> {
    /// The very file that must come out.
    File(PathBuf),
    /// A hidden proof is random, so this judges its file.
    Hidden(&'a dyn Fn(&Path) -> Result<()>),
}

impl Expected<'_> {
    fn check(&self, proof: &Path) -> Result<()> {
        match self {
            Self::File(file) => ensure!(fs::read(proof)? == fs::read(file)?, "the proof differs"),
            Self::Hidden(accept) => accept(proof)?,
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct Placement {
    ranks: u32,
    prefers_simulator: bool,
}

#[derive(Deserialize)]
struct Plan {
    peak_bytes: u64,
    least_bytes: u64,
}

#[derive(Deserialize)]
struct Report {
    ranks: u32,
    tier: String,
}

impl Placement {
    pub fn of_turn(turn: u64) -> Self {
        Self { ranks: RANKS[turn as usize % RANKS.len()], prefers_simulator: turn % 2 == 1 }
    }

    /// A run of the oracle alone has nothing to compare.
    pub fn compare(self, workspace: &Workspace, job: &Job) -> Result<()> {
        let simulator = workspace.simulator.filter(|_| self.prefers_simulator);
        let Some(gyre) = simulator.or(workspace.gyre) else { return Ok(()) };
        let (air, traces) = (job.inputs.join("air.json"), job.inputs.join("traces"));
        let placed = |call: Call| call.args(&job.flags).flag("--ranks", self.ranks.to_string());
        let Plan { peak_bytes, least_bytes } = placed(gyre.plan(&air, &traces)).json()?;

        // Proofs this short would end before a real GPU had compiled anything. No other compiles.
        let compilation = if gyre.backend() == "gpu" { "first" } else { "never" };

        // No flag names a tier, so these budgets lead to each one that saves any memory.
        let mut budgets = vec![peak_bytes, least_bytes.max(peak_bytes - 1), least_bytes];
        budgets.dedup();
        let mut reports = Vec::new();
        for budget in budgets {
            let file = workspace.scratch.join(format!("in-{budget}-bytes.gyre"));
            let call =
                placed(gyre.prove(&air, &traces, &file)).flag("--memory", budget.to_string());
            let call = call.flag("--compile", compilation);
            let report: Report =
                call.json().with_context(|| format!("on the {}", gyre.backend()))?;
            job.expected.check(&file).with_context(|| {
                let (backend, Report { ranks, tier }) = (gyre.backend(), &report);
                format!(
                    "on the {backend} with --ranks {ranks} --memory {budget}, in the {tier} tier"
                )
            })?;
            reports.push(report);
        }
        workspace.record(features(workspace, gyre, &job.expected, &reports));
        Ok(())
    }
}

/// Judged from what Gyre reports, and not from what it was asked.
fn features(
    workspace: &Workspace,
    used: &Gyre,
    expected: &Expected,
    reports: &[Report],
) -> Features {
    let mut features = Features::default();
    let kind = if matches!(expected, Expected::Hidden(_)) { "hidden, " } else { "" };
    for backend in workspace.gyre.into_iter().chain(workspace.simulator).map(Gyre::backend) {
        for (is_split, manner) in [(false, "whole"), (true, "split")] {
            for tier in TIERS {
                let fits = |own: &Report| (own.ranks > 1) == is_split && own.tier == tier;
                let is_present = backend == used.backend() && reports.iter().any(fits);
                features.add(format!("{kind}{backend}, {manner}, {tier}"), is_present);
            }
        }
    }
    for ranks in [2, 4, 8, 16] {
        features.add(format!("{kind}{ranks} ranks"), reports.iter().any(|own| own.ranks == ranks));
    }
    features
}
