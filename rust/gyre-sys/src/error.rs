//! The library's errors, which Gyre's other crates return too.

use std::ffi::{CStr, CString, c_char};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::ffi;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The proof is false or damaged.
    Rejected,
    /// The trace breaks the AIR.
    Unsatisfied,
    /// A wrong call, or a file that cannot be read or written.
    InvalidInput,
    OutOfMemory,
    /// A device, its driver or a peer failed.
    Device,
    Cancelled,
    /// A self-check failed: a fault of the hardware or of Gyre.
    Internal,
}

/// Any other is an internal error's.
const STATUSES: [(ErrorKind, ffi::gyre_status); 6] = [
    (ErrorKind::Rejected, ffi::GYRE_REJECTED),
    (ErrorKind::Unsatisfied, ffi::GYRE_UNSATISFIED),
    (ErrorKind::InvalidInput, ffi::GYRE_INVALID_INPUT),
    (ErrorKind::OutOfMemory, ffi::GYRE_OUT_OF_MEMORY),
    (ErrorKind::Device, ffi::GYRE_DEVICE_FAILED),
    (ErrorKind::Cancelled, ffi::GYRE_CANCELLED),
];

impl ErrorKind {
    pub(crate) fn status(self) -> ffi::gyre_status {
        STATUSES.iter().find(|(kind, _)| *kind == self).map_or(ffi::GYRE_INTERNAL, |known| known.1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// This and `device` are empty for an error outside a proof.
    pub stage: String,
    pub device: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), stage: String::new(), device: String::new() }
    }

    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// For a new proof that its verifier rejects.
    pub fn failed_self_check(reason: impl fmt::Display) -> Self {
        let cause = "the proof failed its self-check, so the device may be faulty";
        Self::new(ErrorKind::Internal, format!("{cause}: {reason}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.device.as_str(), self.stage.as_str()) {
            ("", _) => write!(f, "{}", self.message),
            (device, "") => write!(f, "on {device}: {}", self.message),
            (device, stage) => write!(f, "on {device}, in stage {stage}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}

/// Takes the status of the call that this thread has just made.
pub fn check(status: ffi::gyre_status) -> Result<()> {
    if status == ffi::GYRE_OK {
        return Ok(());
    }
    let known = STATUSES.iter().find(|(_, known)| *known == status);
    let kind = known.map_or(ErrorKind::Internal, |&(kind, _)| kind);
    // SAFETY: the error and its texts are never null, and last until this thread's next failure.
    unsafe {
        let error = &*ffi::gyre_last_error();
        Err(Error {
            kind,
            message: owned_text(error.message),
            stage: owned_text(error.stage),
            device: owned_text(error.device),
        })
    }
}

/// Makes an error of a panic. `error` takes its message.
pub fn catch_panic<T>(work: impl FnOnce() -> T, error: impl FnOnce(&str) -> Error) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        // A program's hook for failed allocations may unwind with one.
        if let Some(own) = panic.downcast_ref::<Error>() {
            return own.clone();
        }
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        error(owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause was given"))
    })
}

pub fn c_text(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| {
        Error::invalid_input(format!("a text has a zero byte, at {}", error.nul_position()))
    })
}

/// `text` must end with a zero byte.
pub(crate) unsafe fn owned_text(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
