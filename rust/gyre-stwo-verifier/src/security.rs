//! How much work a forged proof takes, by the formulas of `docs/specification/security.md`. "Bits"
//! are the log of that work, and so minus the log of a forger's chance for each hash.

use std::f64::consts::TAU;

use stwo::core::fields::m31::P;
use stwo::core::pcs::PcsConfig;

use crate::settings::Hash;

/// What Stwo's standard settings reach on all but the shortest and the largest tables.
pub const DEFAULT_MIN_SECURITY_BITS: u32 = 88;

const MODULUS: f64 = P as f64;

/// Each is rounded down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Security {
    /// Of the weakest round, if no attack is cheaper than the known ones.
    pub bits: u32,
    /// The same by theorems alone.
    pub proven_bits: u32,
    /// As `bits`, for the grinding and the queries only.
    pub query_bits: u32,
}

/// All that the figures depend on besides the settings.
#[derive(Clone, Copy, Debug)]
pub struct ProofSize {
    /// Of the polynomial that FRI tests, so after lifting.
    pub log_rows: u32,
    /// That polynomial batches one for each sample.
    pub n_quotients: usize,
    /// Of one column.
    pub most_samples: usize,
    pub n_constraints: usize,
    /// Bad lookup challenges for each hash that a forger computes.
    pub n_lookup_attacks: f64,
}

impl ProofSize {
    /// From each column's number of samples, with no constraints or lookups yet.
    pub fn new(log_rows: u32, sample_counts: impl Iterator<Item = usize> + Clone) -> Self {
        // Stwo adds a quotient for a column with exactly two samples, to show that it repeats.
        let n_quotients = sample_counts.clone().map(|count| count + usize::from(count == 2)).sum();
        let most_samples = sample_counts.max().unwrap_or(0);
        Self { log_rows, n_quotients, most_samples, n_constraints: 0, n_lookup_attacks: 0.0 }
    }
}

/// Blake2s-M31 reduces each word, so two words end in the zeros of each residue, and three give 0.
pub fn grinding_bits(hash: Hash, n_bits: u32) -> f64 {
    if hash != Hash::Blake2sM31 || n_bits == 0 {
        return n_bits.into();
    }
    32.0 - (2.0 * (MODULUS / two_to(n_bits)).ceil() + 1.0).log2()
}

impl Security {
    pub fn of(hash: Hash, config: &PcsConfig, size: &ProofSize) -> Self {
        let queries = Queries {
            grinding_bits: grinding_bits(hash, config.pow_bits),
            count: config.fri_config.n_queries as f64,
            blowup: two_to(config.fri_config.log_blowup_factor),
        };
        let n_rows = two_to(size.log_rows);
        let n_points = n_rows * queries.blowup;
        let free_agreement = (n_rows + size.most_samples.max(2) as f64) / n_points;
        // A word on a smaller domain can be lifted, or be one of FRI's layers.
        let lists = (0..=size.log_rows).map(|log_rows| queries.list_attack_bits(two_to(log_rows)));
        let query_bits = lists.fold(queries.bits(free_agreement), f64::min);
        let bits = query_bits.min(challenge_bits(size, 1.0, size.n_quotients as f64 * n_points));

        let bits_of = |decoding: &Decoding| {
            let n_bad_batchings = (size.n_quotients as f64 - 1.0) * decoding.n_bad_additions;
            let challenges = challenge_bits(size, decoding.list_size, n_bad_batchings);
            queries.bits(decoding.agreement).min(challenges)
        };
        let proven_bits = if free_agreement < 1.0 {
            let unique = bits_of(&Decoding::unique(free_agreement, n_points));
            unique.max(bits_of(&Decoding::list(free_agreement, n_points)))
        } else {
            queries.grinding_bits
        };
        Self {
            bits: bits as u32,
            proven_bits: bits.min(proven_bits) as u32,
            query_bits: query_bits as u32,
        }
    }
}

struct Queries {
    grinding_bits: f64,
    count: f64,
    blowup: f64,
}

impl Queries {
    /// To pass them all with a word that is right on this share of the domain.
    fn bits(&self, agreement: f64) -> f64 {
        self.grinding_bits - self.count * agreement.min(1.0).log2()
    }

    /// A forger commits to a word that is close to many polynomials, and draws sample points until
    /// one of those has the value that they need there. Closer polynomials pass more queries but
    /// are fewer, so the cheapest attack is where the two costs meet.
    fn list_attack_bits(&self, n_rows: f64) -> f64 {
        let n_points = n_rows * self.blowup;
        let passing = |n_matched: f64| self.bits(n_matched / n_points);
        let drawing = |n_matched: f64| {
            // Each point past `n_rows + 1` is a condition. In the best word, the first is that the
            // points add up to a given one, which is far likelier than that two values are equal.
            let rarity_bits = match n_matched - n_rows - 1.0 {
                ..1.0 => 0.0,
                n_conditions => n_points.log2() + (n_conditions - 1.0) * MODULUS.log2(),
            };
            bits_against(1.0) + rarity_bits - log_binomial(n_points, n_matched)
        };
        let (mut easy, mut hard) = (n_rows, n_points);
        while hard - easy > 1.0 {
            let middle = easy.midpoint(hard).floor();
            *(if drawing(middle) <= passing(middle) { &mut easy } else { &mut hard }) = middle;
        }
        passing(easy).min(drawing(hard).max(passing(hard)))
    }
}

/// How far a proof of soundness decodes the columns. The bounds are those of Ben-Sasson, Carmon,
/// Haböck, Kopparty and Saraf, at the distances that ethereum/soundcalc takes.
struct Decoding {
    /// Words that match a codeword on no more than this share are far.
    agreement: f64,
    /// The codewords that a word can be close to.
    list_size: f64,
    /// The challenges that bring a sum of two far words close.
    n_bad_additions: f64,
}

impl Decoding {
    fn unique(rate: f64, n_points: f64) -> Self {
        let n_bad_additions = (1.0 - rate) / 2.0 * n_points + 1.0;
        Self { agreement: rate.midpoint(1.0), list_size: 1.0, n_bad_additions }
    }

    fn list(rate: f64, n_points: f64) -> Self {
        let root = rate.sqrt();
        let gap = (rate / 20.0).max(root / 100.0);
        let m = (root / (2.0 * gap)).ceil().max(3.0) + 0.5;
        let weight = 2.0 * m.powi(5) + 3.0 * m * (1.0 - root - gap) * rate;
        Self {
            agreement: root + gap,
            list_size: 1.0 / (2.0 * gap * root),
            n_bad_additions: weight * n_points / (3.0 * rate * root) + m / root,
        }
    }
}

/// The rounds before the queries. FRI's folds add up fewer words than its batching does.
fn challenge_bits(size: &ProofSize, list_size: f64, n_bad_batchings: f64) -> f64 {
    let n_bad_points = 4.0 * two_to(size.log_rows) + 3.0 * size.most_samples as f64;
    let n_roots = n_bad_points.max(size.n_constraints as f64).max(size.n_lookup_attacks);
    bits_against(n_bad_batchings.max(list_size * n_roots))
}

/// Of a round in which this many of the field's challenges let a false claim through.
fn bits_against(n_bad_challenges: f64) -> f64 {
    4.0 * MODULUS.log2() - n_bad_challenges.log2()
}

/// Stirling's upper bound.
fn log_binomial(n: f64, k: f64) -> f64 {
    if k >= n {
        return 0.0;
    }
    let rest = n - k;
    k * (n / k).log2() + rest * (n / rest).log2() - (TAU * k * rest / n).log2() / 2.0
}

fn two_to(log: u32) -> f64 {
    f64::from(log).exp2()
}

#[cfg(test)]
mod tests {
    use std::iter;

    use stwo::core::fri::FriConfig;

    use super::*;

    fn figures(hash: Hash, pow_bits: u32, n_queries: usize, size: (u32, usize)) -> (u32, u32) {
        let fri_config = FriConfig::new(0, 1, n_queries, 1);
        let config = PcsConfig { pow_bits, fri_config, lifting_log_size: None };
        let security =
            Security::of(hash, &config, &ProofSize::new(size.0, iter::repeat_n(1, size.1)));
        (security.bits, security.proven_bits)
    }

    #[test]
    fn the_weakest_round_decides() {
        let standard = |size| figures(Hash::Blake2s, 26, 70, size);
        assert_eq!(standard((22, 100)), (89, 57));
        assert_eq!([1, 2, 3, 4].map(|log_rows| standard((log_rows, 9)).0), [26, 55, 73, 84]);
        assert_eq!(standard((24, 8000)), (86, 57));
        assert_eq!(figures(Hash::Blake2s, 26, 78, (22, 9)), (96, 61));
        assert_eq!(figures(Hash::Blake2s, 0, 121, (7, 9)).0, 100);
        assert_eq!(figures(Hash::Blake2sM31, 32, 1, (1, 9)), (30, 30));
    }
}
