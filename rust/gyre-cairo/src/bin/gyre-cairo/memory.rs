//! Makes a lack of host memory an error of the job that meets it. By default Linux grants a block
//! that it cannot back, and kills the process later, and Rust aborts if a block is refused.

use std::alloc::{GlobalAlloc, Layout, System, set_alloc_error_hook};
use std::{panic, ptr};

use gyre_cairo::free_host_bytes;
use gyre_program::error::out_of_host_memory;

/// Asking the system costs less than filling a block of this size.
const LEAST_CHECKED_BYTES: usize = 8 << 20;
/// Left for the small blocks, among them those that report the error.
const SPARE_BYTES: usize = 32 << 20;

struct Checked;

#[global_allocator]
static ALLOCATOR: Checked = Checked;

fn fits(n_bytes: usize) -> bool {
    n_bytes < LEAST_CHECKED_BYTES
        || free_host_bytes().is_ok_and(|free| n_bytes <= free.saturating_sub(SPARE_BYTES))
}

// SAFETY: each block is the system allocator's, and any request may be refused.
unsafe impl GlobalAlloc for Checked {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if fits(layout.size()) { unsafe { System.alloc(layout) } } else { ptr::null_mut() }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if fits(layout.size()) { unsafe { System.alloc_zeroed(layout) } } else { ptr::null_mut() }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // A large block moves by remapping its pages, so only its growth is new.
        let is_granted = fits(size.saturating_sub(layout.size()));
        if is_granted { unsafe { System.realloc(block, layout, size) } } else { ptr::null_mut() }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

/// From now on a refused block unwinds its thread with an `Error`, which `caught` returns.
pub fn unwind_when_refused() {
    set_alloc_error_hook(|layout| {
        let error = out_of_host_memory(format!("a block of {} bytes does not fit", layout.size()));
        panic::resume_unwind(Box::new(error))
    });
}
