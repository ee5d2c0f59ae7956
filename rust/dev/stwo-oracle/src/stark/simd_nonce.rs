//! Gives `CpuBackend` the nonces of `SimdBackend`.
//!
//! `CpuBackend` grinds by asking the channel about 0, 1, 2, …, and so would never reach a nonce
//! with a high half. This channel accepts the first guess, but records and later mixes the nonce
//! that `SimdBackend` finds. The prover then puts the recorded nonces in the proof.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;

use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::fields::qm31::QM31;
use stwo::core::proof_of_work::GrindOps;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::backend::{BackendForChannel, CpuBackend};

#[derive(Clone, Debug, Default)]
pub struct SimdNonceChannel<C> {
    inner: C,
    /// Shared, because `CpuBackend` asks a clone.
    nonces: Rc<RefCell<Vec<u64>>>,
}

impl<C> SimdNonceChannel<C> {
    pub fn nonces(&self) -> Vec<u64> {
        self.nonces.borrow().clone()
    }
}

impl<C: Channel> Channel for SimdNonceChannel<C>
where
    SimdBackend: GrindOps<C>,
{
    const BYTES_PER_HASH: usize = C::BYTES_PER_HASH;

    fn verify_pow_nonce(&self, bits: u32, _guess: u64) -> bool {
        self.nonces.borrow_mut().push(SimdBackend::grind(&self.inner, bits));
        true
    }

    fn mix_u64(&mut self, _guess: u64) {
        self.inner.mix_u64(*self.nonces.borrow().last().expect("only nonces are mixed as u64"));
    }

    fn mix_u32s(&mut self, words: &[u32]) {
        self.inner.mix_u32s(words);
    }

    fn mix_felts(&mut self, values: &[QM31]) {
        self.inner.mix_felts(values);
    }

    fn draw_secure_felt(&mut self) -> QM31 {
        self.inner.draw_secure_felt()
    }

    fn draw_secure_felts(&mut self, count: usize) -> Vec<QM31> {
        self.inner.draw_secure_felts(count)
    }

    fn draw_u32s(&mut self) -> Vec<u32> {
        self.inner.draw_u32s()
    }
}

#[derive(Default)]
pub struct SimdNonce<MC>(PhantomData<MC>);

impl<MC: MerkleChannel> MerkleChannel for SimdNonce<MC>
where
    SimdBackend: GrindOps<MC::C>,
{
    type C = SimdNonceChannel<MC::C>;
    type H = MC::H;

    fn mix_root(channel: &mut Self::C, root: <MC::H as MerkleHasherLifted>::Hash) {
        MC::mix_root(&mut channel.inner, root);
    }
}

impl<MC: MerkleChannel> BackendForChannel<SimdNonce<MC>> for CpuBackend where
    SimdBackend: GrindOps<MC::C>
{
}
