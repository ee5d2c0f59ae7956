//! A Cairo proof's security, and how much of it a verifier asks for.

use cairo_air::CairoProofForRustVerifier as PlainProof;
use gyre_stwo_verifier::security::{DEFAULT_MIN_SECURITY_BITS, ProofSize, Security};

use crate::CairoChannel;

/// The field allows no more than this to a run of every table at 2^25 rows, whatever its settings.
const LARGEST_RUNS_BITS: u32 = 84;

/// The proof has passed `rules::check`, so its samples are those of its tables. The constraints,
/// and the lookups after their 24 bits of grinding, have far fewer bad challenges than FRI's
/// batching.
pub fn security_of<MC: CairoChannel>(proof: &PlainProof<MC::H>) -> Security {
    let config = proof.stark_proof.config;
    let tallest = proof.claim.log_sizes().0.into_iter().flatten().max().unwrap_or(0);
    let lifted = config.lifting_log_size.unwrap_or(0);
    let log_rows = tallest.max(lifted.saturating_sub(config.fri_config.log_blowup_factor));
    let sample_counts = proof.stark_proof.sampled_values.iter().flatten().map(Vec::len);
    Security::of(MC::HASH, &config, &ProofSize::new(log_rows, sample_counts))
}

/// Without a minimum, the settings must give the usual one, and the run's size may cost a few bits.
pub fn require(security: Security, min_bits: Option<u32>) -> Result<(), String> {
    let least = match min_bits {
        Some(bits) => bits,
        None if security.query_bits >= DEFAULT_MIN_SECURITY_BITS => LARGEST_RUNS_BITS,
        None => DEFAULT_MIN_SECURITY_BITS,
    };
    let bits = security.bits;
    if bits >= least {
        return Ok(());
    }
    Err(format!(
        "it has {bits} bits of security, and needs {least}; a lower minimum (--min-security {bits}) \
         would allow it"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_size_of_a_run_excuses_a_few_bits() {
        let passes = |bits, query_bits, min_bits| {
            require(Security { bits, proven_bits: 0, query_bits }, min_bits).is_ok()
        };
        assert!(passes(88, 88, None) && passes(84, 89, None) && passes(70, 70, Some(70)));
        assert!(!passes(87, 87, None) && !passes(83, 89, None) && !passes(86, 89, Some(88)));
    }
}
