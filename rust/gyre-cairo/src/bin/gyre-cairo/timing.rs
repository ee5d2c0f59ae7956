//! The times of work, and of a proof's stages.

use std::fmt::Debug;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde::Serialize;
use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::Registry;

pub fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Returns the milliseconds that `work` took, too.
pub fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, f64), E> {
    let start = Instant::now();
    Ok((work()?, milliseconds_since(start)))
}

#[derive(Serialize)]
pub struct Stage {
    name: String,
    ms: f64,
}

#[derive(Clone, Default)]
struct Beginnings(Arc<Mutex<Vec<(String, Instant)>>>);

impl Beginnings {
    fn add(&self, name: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((name, Instant::now()));
    }
}

impl<S: Subscriber> Layer<S> for Beginnings {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "stage" {
                self.add(format!("{value:?}").trim_matches('"').into());
            }
        });
    }
}

/// A stage that comes again is listed once. The host sees one begin while the device may still be at
/// an earlier one.
pub fn with_stages<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, Vec<Stage>), E> {
    let beginnings = Beginnings::default();
    let subscriber = Registry::default().with(beginnings.clone());
    let result = tracing::subscriber::with_default(subscriber, work)?;
    beginnings.add(String::new());
    let list = beginnings.0.lock().unwrap_or_else(PoisonError::into_inner);
    let mut stages: Vec<Stage> = Vec::new();
    for ((name, start), (_, end)) in list.iter().zip(&list[1..]) {
        let ms = (*end - *start).as_secs_f64() * 1e3;
        match stages.iter_mut().find(|stage| stage.name == *name) {
            Some(stage) => stage.ms += ms,
            None => stages.push(Stage { name: name.clone(), ms }),
        }
    }
    Ok((result, stages))
}
