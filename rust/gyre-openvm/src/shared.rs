//! The one session of all engines that are made from parameters alone. OpenVM's SDK makes such an
//! engine for each aggregation proof, so the session outlives them.

use std::env;
use std::str::FromStr;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::session::Session;
use crate::{Backend, Device, DeviceOptions, Error, Result};

static SHARED: Mutex<Option<Arc<Mutex<Session>>>> = Mutex::new(None);

pub fn shared_session() -> Arc<Mutex<Session>> {
    SHARED.lock().get_or_insert_default().clone()
}

/// Lets the device of the engines from `StarkEngine::new` close with the last of them, and frees its
/// memory and compiled constraints then. Later engines open it again.
pub fn release_shared_device() {
    SHARED.lock().take();
}

pub fn device_of_environment<B: Backend>() -> Result<Device> {
    let defaults = DeviceOptions::default();
    Device::open(&B::share_of(DeviceOptions {
        choice: variable("GYRE_DEVICE", "a device")?.unwrap_or(defaults.choice),
        ranks: variable("GYRE_RANKS", "a number of ranks")?,
        memory_bytes: variable("GYRE_MEMORY", "a number of bytes")?,
        ..defaults
    })?)
}

fn variable<T: FromStr>(name: &str, meaning: &str) -> Result<Option<T>> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(None) };
    match text.to_str().map(str::parse) {
        Some(Ok(value)) => Ok(Some(value)),
        _ => Err(Error::invalid_input(format!("{name} is {text:?}, which is not {meaning}"))),
    }
}
