//! Compares the crate with Stwo's `SimdBackend`. `GYRE_DEVICE` chooses the device, `cpu` by
//! default, and `GYRE_PROGRAM` the program, by default the checkout's `build/gyre`.

mod air;
mod command_line;
mod equality;
mod errors;
#[path = "../../examples/prove.rs"]
#[allow(dead_code, reason = "its `main` is not called")]
mod example;
mod flow;
mod planning;
mod port;
mod reuse;
mod self_check;
mod witness;

use gyre_stwo::{Compilation, Device, DeviceOptions};

fn device_options() -> DeviceOptions {
    let choice = std::env::var("GYRE_DEVICE").unwrap_or("cpu".into());
    DeviceOptions { choice, compilation: Compilation::BeforeUse, ..Default::default() }
}

fn device() -> Device {
    Device::open(&device_options()).unwrap()
}
