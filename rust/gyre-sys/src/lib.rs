//! Gyre's C interface for Rust. [`ffi`] is the raw interface. The rest is the safe part that
//! `gyre-stwo` and `gyre-openvm` share: devices and their locks, errors, owned handles,
//! progress and batches. Programs should depend on one of those crates, which export what their users need of
//! this one.

pub mod batch;
mod device;
mod error;
pub mod export;
mod owned;
mod progress;

pub use device::{
    Compilation, Device, DeviceOptions, Locked, MemoryStats, OnDevice, free_host_bytes,
    visible_devices,
};
pub use error::{Error, ErrorKind, Result, c_text, catch_panic, check};
pub use owned::{Bytes, Handle, borrowed_slice};
pub use progress::Progress;

/// All of `gyre/gyre.h`, made from it at build time. Its comments are the documentation.
#[allow(non_camel_case_types, non_upper_case_globals, clippy::all)]
pub mod ffi {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}
