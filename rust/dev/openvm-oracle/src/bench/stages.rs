//! Times the stages of a proof by the spans that OpenVM opens around them.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
use tracing::span::Id;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, Registry};

/// Each span of either backend that is timed, with its name in the report.
const SPANS: [(&str, &str); 10] = [
    ("prover.main_trace_commit", "commitment"),
    ("prove_zerocheck_and_logup", "GKR and constraints"),
    ("prover.rap_constraints", "GKR and constraints"),
    ("fractional_sumcheck", "of which GKR without leaves"),
    ("prover.rap_constraints.logup_gkr", "of which GKR"),
    ("prover.rap_constraints.round0", "of which the univariate round"),
    ("prove_stacked_opening_reduction", "stacking"),
    ("prover.openings.stacked_reduction", "stacking"),
    ("prove_whir_opening_cpu", "WHIR"),
    ("prover.openings.whir", "WHIR"),
];

#[derive(Clone, Serialize)]
pub struct Stage {
    pub name: &'static str,
    pub ms: f64,
    #[serde(skip)]
    start: Instant,
}

#[derive(Clone, Default)]
pub struct StageClock(Arc<Mutex<Vec<Stage>>>);

impl StageClock {
    /// A process has one at most.
    pub fn install() -> Result<Self> {
        let clock = Self::default();
        tracing::subscriber::set_global_default(Registry::default().with(clock.clone()))?;
        Ok(clock)
    }

    /// The stages that began since the last call, in that order.
    pub fn take(&self) -> Vec<Stage> {
        std::mem::take(&mut self.stages())
    }

    fn stages(&self) -> MutexGuard<'_, Vec<Stage>> {
        self.0.lock().expect("nothing panics under the lock")
    }
}

fn stage_name(metadata: &Metadata) -> Option<&'static str> {
    SPANS.iter().find(|(span, _)| *span == metadata.name()).map(|(_, name)| *name)
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for StageClock {
    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        stage_name(metadata).is_some()
    }

    fn on_enter(&self, id: &Id, context: Context<S>) {
        if let Some(name) = context.metadata(id).and_then(stage_name) {
            self.stages().push(Stage { name, ms: 0.0, start: Instant::now() });
        }
    }

    fn on_exit(&self, id: &Id, context: Context<S>) {
        let name = context.metadata(id).and_then(stage_name);
        if let Some(stage) = self.stages().iter_mut().rfind(|stage| Some(stage.name) == name) {
            stage.ms = stage.start.elapsed().as_micros() as f64 / 1e3;
        }
    }
}
