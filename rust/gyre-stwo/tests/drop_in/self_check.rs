//! No faulty proof is returned, unless the caller has turned the self-check off.

use std::cell::Cell;

use gyre_stwo::{CommitmentSchemeProver, Device, ErrorKind, Result, SupportedChannel, prove};
use gyre_stwo_verifier::settings::Hash;
use num_traits::Zero;
use stwo::core::channel::{Blake2sChannel, MerkleChannel};
use stwo::core::fields::qm31::QM31;
use stwo::core::proof::StarkProof;
use stwo::core::vcs::blake2_hash::Blake2sHash;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sMerkleChannel, Blake2sMerkleHasher};

use crate::air::{Batching, Challenges, Table, table};
use crate::device;
use crate::flow::{Case, Logup, provers};

thread_local! {
    static N_DIGESTS: Cell<usize> = const { Cell::new(0) };
    static FAULTY_DIGEST: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Blake2s, on a machine that flips a bit in one of the digests that come from the engine.
#[derive(Default)]
struct Faulty;

impl MerkleChannel for Faulty {
    type C = Blake2sChannel;
    type H = Blake2sMerkleHasher;

    fn mix_root(channel: &mut Blake2sChannel, root: Blake2sHash) {
        Blake2sMerkleChannel::mix_root(channel, root);
    }
}

impl SupportedChannel for Faulty {
    const HASH: Hash = Hash::Blake2s;

    fn digest_bytes(digest: &Blake2sHash) -> [u8; 32] {
        digest.0
    }

    fn digest_of(mut bytes: [u8; 32]) -> Option<Blake2sHash> {
        let index = N_DIGESTS.replace(N_DIGESTS.get() + 1);
        bytes[0] ^= u8::from(FAULTY_DIGEST.get() == Some(index));
        Some(Blake2sHash(bytes))
    }

    fn state(channel: &Blake2sChannel) -> Blake2sHash {
        channel.digest()
    }

    fn resume(channel: &mut Blake2sChannel, digest: Blake2sHash) {
        channel.update_digest(digest);
    }
}

fn prove_with_fault(
    device: &Device,
    faulty_digest: Option<usize>,
    self_check: bool,
) -> Result<StarkProof<Blake2sMerkleHasher>> {
    N_DIGESTS.set(0);
    FAULTY_DIGEST.set(faulty_digest);
    let case = Case::new(vec![Table { batching: Batching::None, ..table(5) }]);
    let channel = &mut Blake2sChannel::default();
    let mut scheme = CommitmentSchemeProver::<_, Faulty>::new(case.config, device);
    if !self_check {
        scheme = scheme.without_self_check();
    }
    for columns in [case.fixed_columns(), case.trace.clone()] {
        let mut tree = scheme.tree_builder();
        tree.extend_evals(columns);
        tree.commit(channel)?;
    }
    let components = case.components(&Challenges::draw(channel), &[QM31::zero()]);
    prove(&provers(&components), channel, scheme)
}

#[test]
fn a_flipped_bit_in_any_digest_is_caught() {
    let device = device();
    let sound = prove_with_fault(&device, None, true).unwrap();
    let n_digests = N_DIGESTS.get();
    assert!(n_digests > 30, "the roots, the final channel and the Merkle paths: {n_digests}");
    for index in 0..n_digests {
        let error = prove_with_fault(&device, Some(index), true).unwrap_err();
        assert_eq!((error.kind, &*error.stage), (ErrorKind::Internal, "self-check"), "{error}");
    }
    let unchecked = prove_with_fault(&device, Some(n_digests - 1), false).unwrap();
    assert_ne!(serde_json::json!(unchecked), serde_json::json!(sound));
}

#[test]
fn a_proof_that_stwo_would_reject_is_not_blamed_on_the_device() {
    let mut case = Case::new(vec![table(4), Table { reads_fixed: false, ..table(8) }]);
    case.config.fri_config.n_queries = 60;
    let prove =
        |case: &Case| case.prove_with_gyre::<Blake2sMerkleChannel>(&device(), Logup::OnDevice);
    let error = prove(&case).unwrap_err();
    assert!(error.kind == ErrorKind::InvalidInput && error.message.contains("set a lifting size"));
    case.config.lifting_log_size = Some(9);
    prove(&case).unwrap();
}

#[test]
fn an_empty_tree_passes_under_a_lifting_size() {
    let mut case = Case::new(vec![Table { reads_fixed: false, ..table(4) }]);
    case.config.lifting_log_size = Some(7);
    case.prove_with_gyre::<Blake2sMerkleChannel>(&device(), Logup::OnDevice).unwrap();
}
