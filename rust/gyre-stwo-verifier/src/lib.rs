//! Verifies the Circle proofs of `gyre prove` with unmodified Stwo. A *statement* is an AIR with
//! its heights, public values and settings, as `docs/specification/transcript.md` and `hiding.md`
//! define it. The crate shares no code with the engine, and needs neither C++ nor Stwo's prover.
//!
//! Use it through `gyre_stwo::verify`. The modules serve Gyre's other crates.

pub mod component;
pub mod decoder;
mod files;
mod fixed_root;
pub mod hashes;
pub mod hiding;
pub mod layout;
mod rules;
pub mod security;
pub mod settings;
pub mod stark;
pub mod statement;
pub mod transcript;
mod verifier;

pub use verifier::{Error, Verdict, Verifier};
