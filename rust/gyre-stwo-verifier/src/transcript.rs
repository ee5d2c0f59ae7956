//! The steps that Gyre adds to Stwo's transcript.

use std::iter;
use std::ops::{Add, Mul};

use stwo::core::channel::Channel;
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;

/// Up to 2^24 lookup terms need no grinding.
const LOG_FREE_LOOKUP_TERMS: u32 = 24;

/// Of the transcript, and of the proof and key files.
pub const fn version(is_hiding: bool) -> u32 {
    if is_hiding { 2 } else { 1 }
}

pub fn mix_statement(
    channel: &mut impl Channel,
    is_hiding: bool,
    air_digest: &[u8; 32],
    log_heights: &[u32],
    public: &[M31],
    config: &PcsConfig,
) {
    let mut words = vec![u32::from_le_bytes(*b"GYRE"), version(is_hiding)];
    words.extend(air_digest.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    words.extend(log_heights);
    words.extend(public.iter().map(|value| value.0));
    channel.mix_u32s(&words);
    config.mix_into(channel);
}

/// Counts the values in all tuples on all rows, with each bus number as one more. It takes each
/// lookup's log height and tuple length.
pub fn n_lookup_values(lookups: impl IntoIterator<Item = (u32, usize)>) -> u64 {
    lookups.into_iter().map(|(log_rows, length)| (length as u64 + 1) << log_rows).sum()
}

/// The bits to grind before the lookup challenges.
pub fn lookup_pow_bits(lookups: impl IntoIterator<Item = (u32, usize)>) -> u32 {
    n_lookup_values(lookups).next_power_of_two().ilog2().saturating_sub(LOG_FREE_LOOKUP_TERMS)
}

#[derive(Clone, Default)]
pub struct LookupChallenges {
    z: QM31,
    /// The powers start at α¹.
    alpha_powers: Vec<QM31>,
}

impl LookupChallenges {
    pub fn draw(channel: &mut impl Channel, longest_tuple: usize) -> Self {
        let drawn = channel.draw_secure_felts(2);
        let (z, alpha) = (drawn[0], drawn[1]);
        let powers = iter::successors(Some(alpha), |&power| Some(power * alpha));
        Self { z, alpha_powers: powers.take(longest_tuple).collect() }
    }

    /// bus number + α·v₁ + α²·v₂ + … − z
    pub fn denominator<F, EF>(&self, bus_number: u32, tuple: impl IntoIterator<Item = F>) -> EF
    where
        EF: From<QM31> + Add<Output = EF> + Mul<F, Output = EF>,
    {
        let mut sum = EF::from(-self.z + M31(bus_number));
        for (index, value) in tuple.into_iter().enumerate() {
            sum = sum + EF::from(self.alpha_powers[index]) * value;
        }
        sum
    }
}
