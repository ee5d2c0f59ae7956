//! Passes the stages of a proof from the library to `tracing`.

use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use parking_lot::Mutex;
use tracing::{Dispatch, Span, dispatcher};

use crate::error::owned_text;
use crate::ffi;

/// Reports each stage of a proof to `tracing`, under the target `gyre`: an event as it begins, in a
/// span named `stage` that closes with the next stage or with this value.
pub struct Progress(Box<Listener>);

/// The library may call from another thread, so this keeps the caller's subscriber and span.
struct Listener {
    dispatch: Dispatch,
    parent: Span,
    stage: Mutex<Span>,
}

impl Progress {
    pub fn new() -> Self {
        let dispatch = dispatcher::get_default(Dispatch::clone);
        Self(Box::new(Listener { dispatch, parent: Span::current(), stage: Span::none().into() }))
    }

    /// Reports a stage that runs outside the library.
    pub fn begin(&self, stage: &str) {
        self.0.begin(stage);
    }

    /// Valid until this value is dropped, wherever it moves.
    pub fn as_ffi(&self) -> ffi::gyre_progress {
        let context = (&raw const *self.0).cast_mut().cast();
        ffi::gyre_progress { on_stage: Some(on_stage), context }
    }
}

impl Default for Progress {
    fn default() -> Self {
        Self::new()
    }
}

impl Listener {
    fn begin(&self, name: &str) {
        dispatcher::with_default(&self.dispatch, || {
            let mut stage = self.stage.lock();
            // The former span closes before the next opens.
            *stage = Span::none();
            *stage = tracing::info_span!(target: "gyre", parent: &self.parent, "stage", name);
            tracing::info!(target: "gyre", parent: &*stage, stage = name, "begins");
        });
    }
}

/// A subscriber that panics cancels the proof, since no panic may cross into C++.
unsafe extern "C" fn on_stage(context: *mut c_void, stage: *const c_char) -> bool {
    // SAFETY: the context is from `as_ffi`, and the library's text ends with a zero byte.
    let (listener, name) = unsafe { (&*context.cast::<Listener>(), owned_text(stage)) };
    catch_unwind(AssertUnwindSafe(|| listener.begin(&name))).is_ok()
}
