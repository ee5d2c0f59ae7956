//! Verifies a proof that was made in OpenVM's steps. The engine verifies those of a single call.

use gyre_sys::Progress;
use openvm_stark_backend::FiatShamirTranscript;
use openvm_stark_backend::proof::Proof;
use openvm_stark_backend::verifier::verify;
use openvm_stark_sdk::config::baby_bear_poseidon2::DIGEST_SIZE;

use crate::{Backend, Config, Digest, Error, F, GyreTranscript, Key, Result};

/// OpenVM's verifier begins by observing the statement, which the caller's transcript has done.
#[derive(Clone)]
struct Resumed {
    transcript: GyreTranscript,
    n_to_ignore: usize,
}

impl FiatShamirTranscript<Config> for Resumed {
    fn observe(&mut self, value: F) {
        match self.n_to_ignore {
            0 => self.transcript.observe(value),
            _ => self.n_to_ignore -= 1,
        }
    }

    fn sample(&mut self) -> F {
        self.transcript.sample()
    }

    fn observe_commit(&mut self, digest: Digest) {
        digest.into_iter().for_each(|value| self.observe(value));
    }
}

/// Counts the field elements of the statement: the key's hash and the common root, and then for
/// each AIR whether it is present, its height or preprocessed root, its cached roots and its public
/// values.
fn statement_length<B: Backend>(key: &Key<B>, proof: &Proof<Config>) -> usize {
    let of_airs = key.per_air.iter().zip(&proof.trace_vdata).map(|(air, trace)| {
        let shape = if air.preprocessed_data.is_some() { DIGEST_SIZE } else { 1 };
        let present = trace.as_ref().map(|t| shape + DIGEST_SIZE * t.cached_commitments.len());
        usize::from(!air.vk.is_required) + present.unwrap_or(0)
    });
    2 * DIGEST_SIZE + of_airs.chain(proof.public_values.iter().map(Vec::len)).sum::<usize>()
}

/// The prover took the transcript from `start`, where it has observed the statement, to `end`.
pub fn self_check<B: Backend>(
    config: &Config,
    key: &Key<B>,
    proof: &Proof<Config>,
    start: GyreTranscript,
    end: &GyreTranscript,
) -> Result<()> {
    let progress = Progress::new();
    progress.begin("self-check");
    let mut resumed = Resumed { transcript: start, n_to_ignore: statement_length(key, proof) };
    verify(config, &key.get_vk(), proof, &mut resumed).map_err(Error::failed_self_check)?;
    if resumed.transcript != *end {
        return Err(Error::failed_self_check("its transcript does not end as the verifier's"));
    }
    Ok(())
}
