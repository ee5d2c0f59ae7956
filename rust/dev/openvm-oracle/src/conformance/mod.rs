//! Compares the `gyre` program with OpenVM, both ways.

mod falsehoods;
mod features;
mod oracle;
mod presets;
mod profile;
mod reference;
mod subject;
mod vectors;

pub use oracle::OpenVm;
