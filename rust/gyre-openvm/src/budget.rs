//! Divides a GPU's memory between upstream's pool, which holds the traces, and Gyre's. Neither pool
//! gives memory back, and upstream's has no limit, so Gyre's must leave it room from the start.

use crate::{Error, ErrorKind, Result};

/// The zkVM's `segmentation_max_memory`, unless it is set.
pub const DEFAULT_SEGMENT_BYTES: usize = 15 << 30;

/// The CUDA context, the kernels of both sides, and upstream's keys and commitments.
const FIXED_BYTES: usize = 2 << 30;
/// An aggregation's traces, which do not shrink with the segments.
const LEAST_TRACE_BYTES: usize = 3 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// How many proofs' traces may exist at once.
    pub n_trace_sets: usize,
    /// What is left for Gyre's pool.
    pub proving_bytes: usize,
}

impl Budget {
    /// For segments that the zkVM cuts by `segment_bytes`. It allows further sets of traces only out
    /// of memory that would not make a proof faster.
    pub fn new(total_bytes: usize, segment_bytes: usize, most_trace_sets: usize) -> Result<Self> {
        // The zkVM counts the traces and their codeword, which is at least twice their size. A
        // table's records are on the GPU too while its trace is written.
        let set_bytes = (segment_bytes / 3 + segment_bytes / 15).max(LEAST_TRACE_BYTES);
        let least_bytes = FIXED_BYTES + 2 * set_bytes;
        if total_bytes < least_bytes {
            let [total, least] = [total_bytes, least_bytes].map(|bytes| bytes as f64 / 1e9);
            return Err(Error::new(
                ErrorKind::OutOfMemory,
                format!(
                    "segments of this size need {least:.1} GB of the GPU's memory, and {total:.1} GB \
                     is allowed or free"
                ),
            ));
        }
        let spare_bytes = (total_bytes - FIXED_BYTES).saturating_sub(4 * set_bytes);
        let n_trace_sets = (spare_bytes / set_bytes).clamp(1, most_trace_sets);
        Ok(Self {
            n_trace_sets,
            proving_bytes: total_bytes - FIXED_BYTES - n_trace_sets * set_bytes,
        })
    }
}
