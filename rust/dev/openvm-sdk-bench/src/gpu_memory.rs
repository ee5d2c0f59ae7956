//! The most of the GPU's memory that was in use, by the driver's count. It has both pools, the CUDA
//! context and the kernels, and also what any other process holds.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gyre_openvm::gpu_memory;

pub struct PeakWatch(Sender<()>, JoinHandle<usize>);

impl PeakWatch {
    pub fn start() -> Self {
        let (running, ended) = channel();
        let watch = move || {
            let mut peak_bytes = 0;
            // The pools keep what they take, so no peak lies between two looks.
            loop {
                let waited = ended.recv_timeout(Duration::from_millis(100));
                let memory = gpu_memory().expect("the GPU answers");
                peak_bytes = peak_bytes.max(memory.total_bytes - memory.free_bytes);
                if waited == Err(RecvTimeoutError::Disconnected) {
                    return peak_bytes;
                }
            }
        };
        Self(running, thread::spawn(watch))
    }

    pub fn finish(self) -> usize {
        drop(self.0);
        self.1.join().expect("the watch ends")
    }
}
