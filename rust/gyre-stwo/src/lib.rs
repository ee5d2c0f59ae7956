//! A drop-in replacement for Stwo's prover. [`CommitmentSchemeProver`], [`prove`] and [`prove_ex`]
//! take `SimdBackend`'s columns, untouched `FrameworkComponent`s and the caller's channel, and
//! return the proof that `SimdBackend` would. Gyre's engine does the work, on a GPU or the CPU.
//!
//! The crate *captures* a component by running its `evaluate` on symbols, which gives the engine
//! its constraints and lookups as a graph. A [`ProofPlan`] says how a proof uses memory.
//!
//! The `verify` feature checks the proofs of `gyre prove` with Stwo alone. The manual is
//! `docs/integrations/stwo.md`.

#[cfg(feature = "prove")]
mod prover;

#[cfg(feature = "prove")]
pub use prover::*;

/// Checks a proof of `gyre prove` with Stwo's verifier, and no C++.
#[cfg(feature = "verify")]
pub mod verify {
    pub use gyre_stwo_verifier::{Error, Verdict, Verifier};
}
