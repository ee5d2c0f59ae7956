//! Two threads run the guest ahead of its preflights. The meter finds where the segments start, and
//! the replay gives the state there. Both are about ten times as fast as a preflight.

use std::collections::BTreeMap;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use gyre_program::error::catching;
use openvm_circuit::arch::execution_mode::{ExecutionCtx, MeteredCtx, Segment};
use openvm_circuit::arch::{ExitCode, InterpretedInstance, VmExecState};
use parking_lot::{Condvar, Mutex};

use crate::guest::{Guest, guest_failure};
use crate::memory::{MAIN_SPACE, State, resized_state, used_bytes};
use crate::{Error, ErrorKind, F, Result, fault, spawn};

/// Between two looks at the requests, one of which may be for an earlier state than the others.
const REPLAY_STRIDE: u64 = 1 << 20;

#[derive(Default)]
struct Cuts {
    segments: Vec<Segment>,
    ending: Option<Result<()>>,
}

#[derive(Default)]
struct Meter {
    cuts: Mutex<Cuts>,
    changed: Condvar,
}

/// For the state after so many instructions.
type Request = (u64, Sender<State>);

pub struct Execution {
    meter: Arc<Meter>,
    requests: Sender<Request>,
}

impl Execution {
    pub fn start(guest: &Arc<Guest>, context: MeteredCtx) -> Result<Self> {
        let (requests, waiting) = unbounded();
        let execution = Self { meter: Arc::default(), requests };
        let (meter, metered, replayed) = (execution.meter.clone(), guest.clone(), guest.clone());
        // Upstream panics at an address beyond the guest's memory.
        spawn(move || {
            meter.end(
                catching(|| meter.run(&metered, context), |cause| guest_failure(cause)).flatten(),
            )
        })?;
        spawn(move || catching(|| replay(&replayed, &waiting), |cause| fault(cause)))?;
        Ok(execution)
    }

    /// Waits for the meter. It is `None` past the last segment.
    pub fn segment(&self, index: usize) -> Result<Option<Segment>> {
        let mut cuts = self.meter.cuts.lock();
        let is_unknown = |cuts: &mut Cuts| cuts.segments.len() <= index && cuts.ending.is_none();
        self.meter.changed.wait_while(&mut cuts, is_unknown);
        cuts.ending.clone().transpose()?;
        Ok(cuts.segments.get(index).cloned())
    }

    /// Its memory has only the part that is used.
    pub fn state_before(&self, segment: &Segment) -> Result<State> {
        let (answer, answered) = bounded(1);
        _ = self.requests.send((segment.instret_start, answer));
        answered.recv().map_err(|_| fault("the guest's replay has ended"))
    }

    /// The instructions of each segment, once the guest has ended.
    pub fn segment_lengths(&self) -> Result<Vec<u64>> {
        self.segment(usize::MAX)?;
        Ok(self.meter.cuts.lock().segments.iter().map(|segment| segment.num_insns).collect())
    }

    /// The meter stops, and no further segment starts.
    pub fn cancel(&self) {
        self.meter.end(Err(Error::new(ErrorKind::Cancelled, "the proof was cancelled")));
    }
}

impl Drop for Execution {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Meter {
    #[tracing::instrument(name = "metering", skip_all)]
    fn run(&self, guest: &Guest, context: MeteredCtx) -> Result<()> {
        let (executors, airs) = (&guest.keys.executors, &guest.airs_of_executors);
        let interpreter = InterpretedInstance::new_metered(executors, &guest.executable, airs)
            .map_err(|error| Error::invalid_input(format!("the guest cannot run: {error}")))?;
        let mut state =
            VmExecState::new(guest.initial_state(), context.with_suspend_on_segment(true));
        loop {
            state = interpreter.execute_metered_until_suspend(state).map_err(guest_failure)?;
            let exit_code = *state.exit_code.as_ref().map_err(guest_failure)?;
            if let Some(code) = exit_code.filter(|&code| code != ExitCode::Success as u32) {
                return Err(guest_failure(format!("its exit code is {code}")));
            }
            let mut cuts = self.cuts.lock();
            let n_known = cuts.segments.len();
            cuts.segments.extend_from_slice(&state.ctx.segments()[n_known..]);
            self.changed.notify_all();
            if exit_code.is_some() || cuts.ending.is_some() {
                return Ok(());
            }
        }
    }

    /// The first failure stays.
    fn end(&self, ending: Result<()>) {
        let mut cuts = self.cuts.lock();
        if !matches!(cuts.ending, Some(Err(_))) {
            cuts.ending = Some(ending);
        }
        self.changed.notify_all();
    }
}

fn replay(guest: &Guest, requests: &Receiver<Request>) -> Result<()> {
    let interpreter =
        InterpretedInstance::<F, ExecutionCtx>::new(&guest.keys.executors, &guest.executable)
            .map_err(fault)?;
    let (mut state, mut position) = (guest.initial_state(), 0);
    let mut waiting = BTreeMap::<u64, Vec<_>>::new();
    loop {
        let awaited = if waiting.is_empty() { requests.recv().ok() } else { None };
        for (target, answer) in awaited.into_iter().chain(requests.try_iter()) {
            waiting.entry(target).or_default().push(answer);
        }
        let Some(first) = waiting.first_entry() else { return Ok(()) };
        let target = *first.key();
        // A segment that is proved again lies behind.
        if target < position {
            (state, position) = (guest.initial_state(), 0);
        }
        if position < target {
            let n_steps = REPLAY_STRIDE.min(target - position);
            state = interpreter.execute_from_state(state, Some(n_steps)).map_err(fault)?;
            position += n_steps;
            continue;
        }
        let _span = tracing::info_span!("snapshot").entered();
        // The first segment holds up all else, so it is spared the search.
        let n_bytes = match position {
            0 => guest.initial_memory_config().addr_spaces[MAIN_SPACE].num_cells,
            _ => used_bytes(&state.memory),
        };
        first.remove().iter().for_each(|answer| _ = answer.send(resized_state(&state, n_bytes)));
    }
}
