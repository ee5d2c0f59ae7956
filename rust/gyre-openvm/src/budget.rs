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

/// The zkVM counts the traces and their codeword, which is at least twice their size. A table's
/// records are on the GPU too while its trace is written.
fn set_bytes(segment_bytes: usize) -> usize {
    (segment_bytes / 3 + segment_bytes / 15).max(LEAST_TRACE_BYTES)
}

impl Budget {
    /// The largest `segmentation_max_memory`, up to the default, at which no proof has to spill. It
    /// is zero if there is none.
    pub fn fitting_segment_bytes(total_bytes: usize) -> usize {
        // So the cuts do not vary with the last few bytes that are free.
        const STEP_BYTES: usize = 256 << 20;
        // The zkVM counts 32 bytes for a lookup, where Gyre may take 36, and no kept commitments.
        let fits = |&bytes: &usize| FIXED_BYTES + set_bytes(bytes) + bytes / 10 * 13 <= total_bytes;
        (0..=DEFAULT_SEGMENT_BYTES).rev().step_by(STEP_BYTES).find(fits).unwrap_or(0)
    }

    /// For segments that the zkVM cuts by `segment_bytes`. It allows further sets of traces only out
    /// of memory that would not make a proof faster.
    pub fn new(total_bytes: usize, segment_bytes: usize, most_trace_sets: usize) -> Result<Self> {
        let set_bytes = set_bytes(segment_bytes);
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

#[cfg(test)]
mod tests {
    use super::*;

    const GB: usize = 1_000_000_000;

    #[test]
    fn a_large_card_has_upstreams_segments_and_several_sets_of_traces() {
        assert_eq!(Budget::fitting_segment_bytes(80 * GB), DEFAULT_SEGMENT_BYTES);
        let budget = Budget::new(80 * GB, DEFAULT_SEGMENT_BYTES, 3).unwrap();
        assert_eq!(budget.n_trace_sets, 3);
        assert_eq!(budget.proving_bytes, 80 * GB - (20 << 30));
    }

    #[test]
    fn a_small_card_has_smaller_segments_that_leave_room_for_their_proofs() {
        for total_bytes in [9 * GB, 16 * GB, 24 * GB] {
            let segment_bytes = Budget::fitting_segment_bytes(total_bytes);
            let budget = Budget::new(total_bytes, segment_bytes, 3).unwrap();
            assert!((total_bytes / 4..DEFAULT_SEGMENT_BYTES).contains(&segment_bytes));
            assert_eq!(budget.n_trace_sets, 1);
            assert!(budget.proving_bytes > segment_bytes / 32 * 36);
        }
    }

    #[test]
    fn too_little_memory_is_refused_with_the_need() {
        assert_eq!(Budget::fitting_segment_bytes(GB), 0);
        let error = Budget::new(12 * GB, DEFAULT_SEGMENT_BYTES, 1).unwrap_err();
        assert_eq!(error.kind, ErrorKind::OutOfMemory);
        assert!(error.message.contains("need 15.0 GB"), "{error}");
    }
}
