//! The Fiat-Shamir transcript, which Rust and the engine pass back and forth.

use gyre_sys::{check, ffi};
use openvm_stark_backend::FiatShamirTranscript;
use openvm_stark_backend::p3_field::{PrimeCharacteristicRing, PrimeField32};

use crate::{Config, Digest, F};

/// Gives the same challenges as upstream's `DuplexSponge`. That one's state cannot be set, so a
/// proof that Gyre has continued could not be handed back in it.
#[derive(Clone, Debug, Default)]
pub struct GyreTranscript(pub(crate) ffi::gyre_swirl_sponge);

const ALWAYS_VALID: &str = "only the library writes a sponge, and elements are canonical";

impl FiatShamirTranscript<Config> for GyreTranscript {
    fn observe(&mut self, value: F) {
        // SAFETY: the sponge is plain data.
        check(unsafe { ffi::gyre_swirl_sponge_observe(&mut self.0, value.as_canonical_u32()) })
            .expect(ALWAYS_VALID);
    }

    fn sample(&mut self) -> F {
        let mut value = 0;
        // SAFETY: as above.
        check(unsafe { ffi::gyre_swirl_sponge_sample(&mut self.0, &mut value) })
            .expect(ALWAYS_VALID);
        F::from_u32(value)
    }

    fn observe_commit(&mut self, digest: Digest) {
        digest.into_iter().for_each(|value| self.observe(value));
    }
}

impl PartialEq for GyreTranscript {
    fn eq(&self, other: &Self) -> bool {
        let fields = |Self(sponge): &Self| (sponge.state, sponge.n_absorbed, sponge.n_unsampled);
        fields(self) == fields(other)
    }
}

impl Eq for GyreTranscript {}
