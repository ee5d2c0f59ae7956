//! Runs programs side by side, since one core's VM cannot keep a GPU busy.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use gyre_cairo::{Growth, Result, free_host_bytes};
use gyre_program::error::refused_thread;

/// Takes a job's index, and a function to call before the job's memory grows.
type Work<T> = dyn Fn(usize, &dyn Fn(Growth)) -> T + Send + Sync;

/// Gives the results of some jobs in order. Its threads are never joined, so that a command that
/// fails does not wait for a run.
pub struct Runs<T>(Arc<Shared<T>>);

struct Shared<T> {
    work: Box<Work<T>>,
    n_jobs: usize,
    /// Half of what was free at the start.
    reserve_bytes: usize,
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    n_started: usize,
    n_taken: usize,
    finished: BTreeMap<usize, thread::Result<T>>,
}

impl<T: Send + 'static> Runs<T> {
    /// With one thread.
    pub fn start(
        n_jobs: usize,
        work: impl Fn(usize, &dyn Fn(Growth)) -> T + Send + Sync + 'static,
    ) -> Result<Self> {
        let state = Mutex::new(State { n_started: 0, n_taken: 0, finished: BTreeMap::new() });
        let (work, reserve_bytes) = (Box::new(work), free_host_bytes()? / 2);
        let runs =
            Self(Arc::new(Shared { work, n_jobs, reserve_bytes, state, changed: Condvar::new() }));
        runs.add_threads(1)?;
        Ok(runs)
    }

    pub fn add_threads(&self, count: usize) -> Result<()> {
        for _ in 0..count {
            let shared = Arc::clone(&self.0);
            thread::Builder::new().spawn(move || shared.serve()).map_err(refused_thread)?;
        }
        Ok(())
    }

    pub fn has_next_within(&self, time: Duration) -> bool {
        let is_due = |state: &mut State<T>| !state.finished.contains_key(&state.n_taken);
        let waited = self.0.changed.wait_timeout_while(self.0.lock(), time, is_due);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}

impl<T> Iterator for Runs<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let index = self.0.lock().n_taken;
        if index == self.0.n_jobs {
            return None;
        }
        let mut state = self.0.wait_until(|state| state.finished.contains_key(&index));
        state.n_taken += 1;
        self.0.changed.notify_all();
        Some(state.finished.remove(&index)?.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_until(&self, holds: impl Fn(&State<T>) -> bool) -> MutexGuard<'_, State<T>> {
        let waited = self.changed.wait_while(self.lock(), |state| !holds(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// A thread holds one job at a time, until its result is taken.
    fn serve(&self) {
        loop {
            let mut state = self.lock();
            let index = state.n_started;
            if index == self.n_jobs {
                return;
            }
            state.n_started += 1;
            drop(state);
            let pause = |growth| self.pause(index, growth);
            pause(Growth::Bounded);
            let result = catch_unwind(AssertUnwindSafe(|| (self.work)(index, &pause)));
            self.lock().finished.insert(index, result);
            self.changed.notify_all();
            drop(self.wait_until(|state| state.n_taken > index));
        }
    }

    /// No run's size is known beforehand. So once the reserve is reached, only the next result's run
    /// goes on, and it has that much memory to itself. Only that run may grow without pauses.
    fn pause(&self, index: usize, growth: Growth) {
        if growth == Growth::Unbounded {
            return drop(self.wait_until(|state| state.n_taken == index));
        }
        let is_short = || free_host_bytes().map_or(true, |free| free < self.reserve_bytes);
        while self.lock().n_taken != index && is_short() {
            thread::sleep(Duration::from_millis(50));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn jobs_run_side_by_side_and_come_in_order() {
        let together = Barrier::new(3);
        let runs = Runs::start(9, move |index, _| (together.wait(), index).1).unwrap();
        runs.add_threads(2).unwrap();
        assert_eq!(Vec::from_iter(runs), Vec::from_iter(0..9));
    }

    /// For each of four jobs, how many others it met after its pause.
    fn meetings(growth: Growth, reserve_bytes: usize) -> Vec<usize> {
        let running = AtomicUsize::new(0);
        let work = move |_, pause: &dyn Fn(Growth)| {
            pause(growth);
            let others = running.fetch_add(1, Ordering::SeqCst);
            thread::sleep(Duration::from_millis(20));
            running.fetch_sub(1, Ordering::SeqCst);
            others
        };
        let state = Mutex::new(State { n_started: 0, n_taken: 0, finished: BTreeMap::new() });
        let (work, changed) = (Box::new(work), Condvar::new());
        let runs = Runs(Arc::new(Shared { work, n_jobs: 4, reserve_bytes, state, changed }));
        runs.add_threads(4).unwrap();
        runs.collect()
    }

    #[test]
    fn short_of_memory_only_the_next_job_runs() {
        assert_eq!(meetings(Growth::Bounded, usize::MAX), [0; 4]);
    }

    #[test]
    fn only_the_next_job_grows_without_bound() {
        assert_eq!(meetings(Growth::Unbounded, 0), [0; 4]);
    }
}
