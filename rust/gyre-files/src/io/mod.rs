//! The files that Gyre reads and writes.

mod completion;
pub mod csv;
mod encoder;
mod folder;
mod instance;
pub mod npy;

pub use encoder::Encoder;
pub use folder::{Folder, json_file};
pub use instance::{Instance, TableValues};

/// A column's canonical values in execution order.
pub type Column = Vec<u32>;
