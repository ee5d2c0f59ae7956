//! OpenVM's transcript, with the one change that makes its proofs repeatable: the order in which
//! grinding tries witnesses.

use openvm_stark_backend::FiatShamirTranscript;
use openvm_stark_backend::p3_field::{Field, PackedValue, PrimeCharacteristicRing, PrimeField32};
use openvm_stark_backend::p3_symmetric::Permutation;
use openvm_stark_sdk::config::baby_bear_poseidon2::{CHUNK, Digest, DuplexSponge, poseidon2_perm};
use openvm_stark_sdk::p3_baby_bear::Poseidon2BabyBear;

use crate::{Config, F};

type Lanes = <F as Field>::Packing;

/// Grinds upwards from zero, and passes over the first `SKIPPED` valid witnesses.
#[derive(Clone)]
pub struct Ascending<const SKIPPED: usize>(DuplexSponge);

impl<const SKIPPED: usize> From<Poseidon2BabyBear<16>> for Ascending<SKIPPED> {
    fn from(permutation: Poseidon2BabyBear<16>) -> Self {
        Self(permutation.into())
    }
}

impl<const SKIPPED: usize> FiatShamirTranscript<Config> for Ascending<SKIPPED> {
    fn observe(&mut self, value: F) {
        self.0.absorb(value);
    }

    fn sample(&mut self) -> F {
        self.0.squeeze()
    }

    fn observe_commit(&mut self, digest: Digest) {
        digest.into_iter().for_each(|value| self.0.absorb(value));
    }

    fn grind(&mut self, bits: usize) -> F {
        if bits == 0 {
            return F::ZERO;
        }
        let witness = valid_witnesses(&self.0, bits).nth(SKIPPED).expect("a witness exists");
        assert!(self.check_witness(bits, witness));
        witness
    }
}

/// Tries a vector of candidates at a time, since the presets need millions. Wherever a candidate
/// lands in the block, one permutation follows, and the sample is the block's last word.
fn valid_witnesses(sponge: &DuplexSponge, bits: usize) -> impl Iterator<Item = F> {
    let (start, place) = (sponge.state().map(Lanes::from), sponge.absorb_idx());
    (0..F::ORDER_U32 as usize).step_by(Lanes::WIDTH).flat_map(move |first| {
        let candidates = Lanes::from_fn(|lane| F::from_usize(first + lane));
        let mut state = start;
        state[place] = candidates;
        poseidon2_perm().permute_mut(&mut state);
        let samples = state[CHUNK - 1];
        (0..Lanes::WIDTH)
            .filter(move |&lane| {
                samples.as_slice()[lane].as_canonical_u32().trailing_zeros() as usize >= bits
            })
            .map(move |lane| candidates.as_slice()[lane])
    })
}
