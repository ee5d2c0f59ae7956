//! A second implementation of Gyre's Circle statement, written from `docs/` on top of the published
//! Stwo crates, with the checks and the timings that compare the two.

pub mod air;
pub mod bench;
pub mod conformance;
pub mod io;
pub mod random;
pub mod settings;
pub mod stark;
