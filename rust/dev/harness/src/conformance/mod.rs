//! Runs an oracle's checks against the `gyre` program.

mod coverage;
mod gyre;
mod program;
mod suite;
mod vectors;

pub use coverage::Features;
pub use gyre::{Call, Gyre};
pub use program::{Oracle, main};
pub use suite::{Check, Workspace, all_of};
