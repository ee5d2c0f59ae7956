//! Proves guests of one config, on threads of this process.

use std::sync::Arc;
use std::thread::{self, Scope};

use crossbeam_channel::{Receiver, Sender, unbounded};
use gyre_program::error::{catching, refused_thread};
use openvm_stark_backend::StarkEngine;
use parking_lot::{Condvar, Mutex};

use crate::aggregation::{Aggregation, PendingAggregation};
use crate::keys::Keys;
use crate::lanes::Lanes;
use crate::{
    Config, DeviceKey, Engine, Executable, Hardware, Node, Part, Proof, Proved, Provers, Result,
    Run, StdIn, Traces, fault, prove_tree,
};

type Prover = fn(&Engine, &DeviceKey, Traces) -> Result<Proof>;

/// Keep it: the keys and compiled constraints serve every guest of its config. Clones share them.
#[derive(Clone)]
pub struct Pipeline {
    shared: Arc<Shared>,
    prover: Prover,
}

struct Shared {
    keys: Arc<Keys>,
    lanes: Lanes,
    aggregation: PendingAggregation,
    n_segment_places: usize,
    n_taken_places: Mutex<usize>,
    place_is_freed: Condvar,
}

/// The right to hold a segment's records.
pub(crate) struct SegmentPlace<'a>(&'a Shared);

impl Drop for SegmentPlace<'_> {
    fn drop(&mut self) {
        *self.0.n_taken_places.lock() -= 1;
        self.0.place_is_freed.notify_one();
    }
}

impl Pipeline {
    pub fn new(config: &Config, hardware: &Hardware) -> Result<Self> {
        let keys = Arc::new(
            tracing::info_span!("segment keys")
                .in_scope(|| Keys::new(config, hardware.segment_bytes()))?,
        );
        let params = &config.system_params;
        let start = || {
            let device = hardware.device().clone();
            // Parts are verified by their parents' circuits, and the root by `Run::finish`.
            let engine = Engine::with_device(params.clone(), device).without_self_check();
            let engines = (0..hardware.n_lanes).map(|_| engine.sibling(params.clone()));
            let lanes = Lanes::start(&keys, engines)?;
            Ok((lanes, PendingAggregation::start(keys.segment_verifying_key.clone(), engine)?))
        };
        let (lanes, aggregation) = catching(start, |cause| fault(cause)).flatten()?;
        let shared = Shared {
            keys,
            lanes,
            aggregation,
            n_segment_places: hardware.n_segments_in_flight,
            n_taken_places: Mutex::new(0),
            place_is_freed: Condvar::new(),
        };
        Ok(Self { shared: Arc::new(shared), prover: StarkEngine::prove })
    }

    /// For the benchmark, which also times the pipeline around upstream's prover.
    #[doc(hidden)]
    #[must_use]
    pub fn with_prover(self, prover: Prover) -> Self {
        Self { prover, ..self }
    }

    /// `on_proved` is called on this thread, and an error from it ends the proof.
    pub fn prove(
        &self,
        executable: Executable,
        input: StdIn,
        on_proved: impl FnMut(Node) -> Result<()>,
    ) -> Result<Proved> {
        let run = Run::start(self, executable, input)?;
        let root = thread::scope(|scope| {
            let (sender, results) = unbounded();
            let mut threads = Threads { scope, run: &run, sender, results };
            let root = prove_tree(&mut threads, self.shared.n_segment_places, on_proved);
            root.inspect_err(|_| run.cancel())
        })?;
        run.finish(root)
    }

    pub(crate) fn keys(&self) -> &Arc<Keys> {
        &self.shared.keys
    }

    pub(crate) fn aggregation(&self) -> Result<Arc<Aggregation>> {
        self.shared.aggregation.wait()
    }

    pub(crate) fn lanes(&self) -> &Lanes {
        &self.shared.lanes
    }

    pub(crate) fn prover(&self) -> Prover {
        self.prover
    }

    pub(crate) fn take_segment_place(&self) -> SegmentPlace<'_> {
        let shared = &*self.shared;
        let mut n_taken = shared.n_taken_places.lock();
        shared.place_is_freed.wait_while(&mut n_taken, |n| *n == shared.n_segment_places);
        *n_taken += 1;
        SegmentPlace(shared)
    }
}

type Outcome = (Node, Result<Option<Part>>);

/// One for each node.
struct Threads<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    run: &'env Run,
    sender: Sender<Outcome>,
    results: Receiver<Outcome>,
}

impl Provers for Threads<'_, '_> {
    type Part = Part;

    fn is_last(part: &Part) -> bool {
        part.is_last()
    }

    fn start(&mut self, node: Node, children: Vec<Part>) -> Result<()> {
        let (run, sender) = (self.run, self.sender.clone());
        let prove = move || _ = sender.send((node, run.prove(node, children)));
        thread::Builder::new().spawn_scoped(self.scope, prove).map(drop).map_err(refused_thread)
    }

    fn next(&mut self) -> Result<(Node, Option<Part>)> {
        let (node, part) = self.results.recv().map_err(fault)?;
        Ok((node, part?))
    }
}
