//! Threads that write traces and prove them. A zkVM's chips cannot leave the thread that made them,
//! so each lane has a machine of its own, and work comes to it.

use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::{Sender, bounded, unbounded};
use gyre_program::error::catching;
use openvm_stark_backend::StarkEngine;
use openvm_stark_backend::prover::DeviceDataTransporter;

use crate::keys::{Keys, refused_config};
use crate::{Builder, Engine, Error, Machine, Result, fault, spawn};

/// It says whether it succeeded.
type Work = Box<dyn FnOnce(Result<&mut Machine>) -> bool + Send>;

pub struct Lanes {
    queue: Option<Sender<Work>>,
    threads: Vec<JoinHandle<()>>,
}

impl Lanes {
    pub fn start(keys: &Arc<Keys>, engines: impl Iterator<Item = Engine>) -> Result<Self> {
        let (queue, waiting) = unbounded::<Work>();
        let start_lane = |engine: Engine| {
            let (keys, waiting) = (keys.clone(), waiting.clone());
            spawn(move || {
                let mut machine = new_machine(&keys, &engine, |cause| refused_config(cause));
                for work in waiting {
                    // Work that fails may leave half a segment's counts in the chips.
                    if !work(machine.as_mut().map_err(|error| error.clone())) {
                        machine = new_machine(&keys, &engine, |cause| fault(cause));
                    }
                }
            })
        };
        Ok(Self { queue: Some(queue), threads: engines.map(start_lane).collect::<Result<_>>()? })
    }

    /// Waits for a lane, and then for the result.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Machine) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (answer, answered) = bounded(1);
        let work: Work = Box::new(move |machine| {
            let result = catching(|| work(machine?), |cause| fault(cause)).flatten();
            let has_succeeded = result.is_ok();
            _ = answer.send(result);
            has_succeeded
        });
        // Work that no lane takes is dropped, which shows as a missing answer.
        self.queue.as_ref().map(|queue| queue.send(work));
        answered.recv().map_err(|_| fault("a lane has ended"))?
    }
}

/// The machines' memory must be freed before the process leaves CUDA.
impl Drop for Lanes {
    fn drop(&mut self) {
        self.queue = None;
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

/// `refusal` is for chips that cannot be built. A config that has built them before is not at fault.
#[tracing::instrument(name = "machine", skip_all)]
fn new_machine(keys: &Keys, engine: &Engine, refusal: fn(&str) -> Error) -> Result<Machine> {
    let transport = || engine.device().transport_pk_to_device(&keys.segment_key);
    let key = catching(transport, |cause| fault(cause))?;
    let build = || Machine::new(engine.clone(), Builder::default(), keys.vm_config.clone(), key);
    catching(build, refusal)?.map_err(|error| refusal(&error.to_string()))
}
