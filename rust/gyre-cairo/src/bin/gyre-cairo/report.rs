//! What a command says of each proof.

use gyre_cairo::Verdict;
use serde::Serialize;

use super::timing::Stage;

#[derive(Default, Serialize)]
pub struct Report {
    pub device: String,
    pub bootloader: Option<String>,
    pub steps: usize,
    pub cells: usize,
    pub bytes: usize,
    pub peak_bytes: usize,
    pub running_ms: f64,
    pub traces_ms: f64,
    pub preprocessing_ms: f64,
    pub proving_ms: f64,
    /// A recursive proof's: the circuit's run on the host, and its proof.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub circuit_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recursion_ms: Option<f64>,
    pub verifying_ms: f64,
    pub writing_ms: f64,
    pub stages: Vec<Stage>,
    #[serde(flatten)]
    pub verdict: Option<Verdict>,
}

impl Report {
    /// From the prover input to the proof, less what is done once for many.
    pub fn ms_from_input(&self) -> f64 {
        self.traces_ms
            + self.proving_ms
            + self.circuit_ms.unwrap_or(0.0)
            + self.recursion_ms.unwrap_or(0.0)
    }

    pub fn summary(&self) -> String {
        let under = self.bootloader.as_ref().map(|name| format!(" under the bootloader {name}"));
        format!(
            "{} steps{}; running took {:.0} ms, and the traces and the proof {:.0}, in {:.2} GB",
            self.steps,
            under.unwrap_or_default(),
            self.running_ms,
            self.ms_from_input(),
            self.peak_bytes as f64 / 1e9
        )
    }

    /// `out` is the proof's file.
    pub fn warning(&self, out: &str) -> Option<String> {
        let reason = self.verdict.as_ref()?.weakness.as_ref()?;
        Some(format!("warning: `gyre-cairo verify` would reject {out}: {reason}"))
    }
}
