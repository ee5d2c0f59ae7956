//! Records when the stages of a proof begin and end, from their `tracing` spans.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing::{Metadata, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, registry};

/// In milliseconds from the start of its run.
pub struct Interval {
    pub name: String,
    pub start: f64,
    pub end: f64,
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:9.1} {:9.1} {}", self.start, self.end, self.name)
    }
}

struct Opened(String, Instant);

#[derive(Clone, Default)]
pub struct Spans(Arc<Mutex<Vec<(Opened, Instant)>>>);

impl Spans {
    /// Listens to Gyre's spans, and to those of upstream's that are named.
    pub fn install(upstreams: &'static [&str]) -> Self {
        let is_wanted = |span: &Metadata| {
            span.is_span()
                && (span.target().starts_with("gyre") || upstreams.contains(&span.name()))
        };
        let spans = Self::default();
        registry().with(spans.clone().with_filter(filter_fn(is_wanted))).init();
        spans
    }

    /// Those that have ended since the last call.
    pub fn take(&self, origin: Instant) -> Vec<Interval> {
        let ms = |time: Instant| time.saturating_duration_since(origin).as_secs_f64() * 1e3;
        let interval =
            |(Opened(name, start), end)| Interval { name, start: ms(start), end: ms(end) };
        self.0.lock().unwrap().drain(..).map(interval).collect()
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Spans {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let span = context.span(id).unwrap();
        // Upstream has some spans twice, one within the other.
        if span.parent().is_some_and(|parent| parent.name() == span.name()) {
            return;
        }
        let mut name = span.name().to_string();
        attributes.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            if field.name() == "name" {
                name = format!("proving: {}", format!("{value:?}").trim_matches('"'));
            }
        });
        span.extensions_mut().insert(Opened(name, Instant::now()));
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let opened = context.span(&id).unwrap().extensions_mut().remove::<Opened>();
        self.0.lock().unwrap().extend(opened.map(|opened| (opened, Instant::now())));
    }
}

/// Stages overlap, so their sum may exceed the run's time.
pub fn totals(intervals: &[Interval]) -> Vec<Value> {
    let mut totals = BTreeMap::<&str, f64>::new();
    for Interval { name, start, end } in intervals {
        *totals.entry(name).or_default() += end - start;
    }
    totals.into_iter().map(|(name, ms)| json!({"name": name, "ms": ms})).collect()
}
