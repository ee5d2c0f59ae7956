//! Passes Stwo's channels, digests and settings to the engine, and back.

use gyre_stwo_verifier::hashes::{Digest, SupportedChannel};
use gyre_sys::{Device, Error, ErrorKind, Handle, Result, check, ffi};
use stwo::core::channel::Channel;
use stwo::core::pcs::PcsConfig;

pub fn ffi_settings<MC: SupportedChannel>(config: &PcsConfig) -> ffi::gyre_circle_settings {
    let fri = config.fri_config;
    ffi::gyre_circle_settings {
        struct_size: size_of::<ffi::gyre_circle_settings>(),
        hash: MC::HASH as u32,
        pow_bits: config.pow_bits,
        // Too many must stay too many.
        n_queries: fri.n_queries.min(ffi::GYRE_ENOUGH_QUERIES as usize - 1) as u32,
        log_blowup: fri.log_blowup_factor,
        fold_step: fri.fold_step,
        log_last_layer: fri.log_last_layer_degree_bound,
        has_log_lifting: config.lifting_log_size.is_some(),
        log_lifting: config.lifting_log_size.unwrap_or(0),
    }
}

/// The digest that `get` writes.
pub fn read_digest<MC: SupportedChannel>(
    get: impl FnOnce(*mut ffi::gyre_digest) -> ffi::gyre_status,
) -> Result<Digest<MC>> {
    let mut digest = ffi::gyre_digest::default();
    check(get(&raw mut digest))?;
    MC::digest_of(std::array::from_fn(|i| digest.words[i / 4].to_le_bytes()[i % 4]))
        .ok_or_else(|| Error::new(ErrorKind::Internal, "the engine gave an unreduced digest"))
}

/// The engine's copy of a channel. Stwo hides the count of draws, so its first step must not be
/// one.
pub fn ffi_channel<MC: SupportedChannel>(channel: &MC::C) -> Result<Handle<ffi::gyre_channel>> {
    let bytes = MC::digest_bytes(&MC::state(channel));
    let words = std::array::from_fn(|i| u32::from_le_bytes(bytes.as_chunks().0[i]));
    let digest = ffi::gyre_digest { words };
    // SAFETY: the two functions belong together, and the digest outlives the call.
    unsafe {
        Handle::create(ffi::gyre_channel_free, |out| {
            ffi::gyre_channel_new(MC::HASH as u32, &raw const digest, out)
        })
    }
}

/// The nonce that `SimdBackend::grind` finds, for up to 32 bits.
pub fn grind<MC: SupportedChannel>(device: &Device, channel: &MC::C, pow_bits: u32) -> Result<u64> {
    let copy = ffi_channel::<MC>(channel)?;
    let mut nonce = 0;
    // SAFETY: the device is locked.
    check(unsafe {
        ffi::gyre_grind(device.lock().as_ptr(), copy.as_ptr(), pow_bits, &raw mut nonce)
    })?;
    if !channel.verify_pow_nonce(pow_bits, nonce) {
        return Err(Error::failed_self_check(format!("the nonce {nonce} is no proof of work")));
    }
    Ok(nonce)
}
