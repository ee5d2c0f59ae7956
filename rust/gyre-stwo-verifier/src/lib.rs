//! The Circle statement of `docs/specification/transcript.md`, verified by unmodified Stwo. It shares no code
//! with the engine, and needs neither C++ nor Stwo's prover.
//!
//! Use it through `gyre_stwo::verify`. The modules serve Gyre's other crates.

pub mod component;
pub mod decoder;
mod error;
mod files;
mod fixed_root;
pub mod hashes;
pub mod layout;
mod rules;
pub mod security;
pub mod settings;
pub mod stark;
pub mod statement;
pub mod transcript;
mod verifier;

pub use error::Error;
pub use verifier::{Verdict, Verifier};
