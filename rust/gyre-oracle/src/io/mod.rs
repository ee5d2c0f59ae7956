//! The files that Gyre reads and writes.

pub mod csv;
mod encoder;
mod folder;
mod instance;
pub mod npy;
pub mod proof_file;

use anyhow::{Result, ensure};
use stwo::core::fields::m31::{M31, P};

pub use encoder::Encoder;
pub use folder::Folder;
pub use instance::{Instance, TableValues};

/// A column's values in execution order.
pub type Column = Vec<M31>;

/// A number in a trace file. A negative one means its residue.
fn residue(number: i128) -> Result<M31> {
    ensure!(number < P.into(), "{number} is not below the modulus");
    Ok(M31(number.rem_euclid(P.into()) as u32))
}
