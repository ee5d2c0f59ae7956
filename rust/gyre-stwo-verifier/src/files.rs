//! The proof and key files of `docs/specification/formats.md`.

use anyhow::{Context, Result, ensure};
use blake2::{Blake2s256, Digest};

use crate::decoder::Decoder;
use crate::settings::{Hash, Settings};
use crate::transcript;

const MAX_LOG_DOMAIN_SIZE: u32 = 30;

/// What both files begin with.
#[derive(Debug, PartialEq, Eq)]
pub struct Shape {
    pub air_digest: [u8; 32],
    pub settings: Settings,
    /// Each table's name and log height, which is `None` if it is absent.
    pub heights: Vec<(String, Option<u32>)>,
}

#[derive(Debug)]
pub struct Key {
    pub shape: Shape,
    pub fixed_root: [u8; 32],
}

impl Shape {
    pub fn read(input: &mut Decoder, magic: &[u8; 8], kind: &str) -> Result<Self> {
        ensure!(input.raw()? == *magic, "it is not a Gyre {kind}");
        let version = input.u32()?;
        let is_hiding = version == transcript::version(true);
        ensure!(
            version == transcript::version(is_hiding),
            "its format has version {version}, and this verifier reads 1 and 2"
        );
        ensure!(input.u32()? == 1, "its protocol is not circle");
        let unless_zero = |number| Some(number).filter(|&number| number != 0);
        let shape = Self {
            air_digest: input.raw()?,
            settings: Settings {
                hash: *Hash::ALL.get(input.u32()? as usize).context("its hash is unknown")?,
                pow_bits: input.u32()?,
                log_blowup: input.u32()?,
                queries: input.u32()?,
                log_last_layer: input.u32()?,
                fold_step: input.u32()?,
                log_lifting: unless_zero(input.u32()?),
                is_hiding,
            },
            heights: input.list(|input| Ok((input.string()?, unless_zero(input.u32()?))))?,
        };
        shape.require_limits()?;
        Ok(shape)
    }

    /// Those of `docs/reference/limits.md`.
    fn require_limits(&self) -> Result<()> {
        let settings = &self.settings;
        let log_tallest = self.heights.iter().filter_map(|&(_, log_rows)| log_rows).max();
        let log_tallest = log_tallest.context("no table is present")?;
        let log_extended = log_tallest.saturating_add(settings.log_blowup);
        let log_lifted = settings.log_lifting.unwrap_or(log_extended);
        let most_folds =
            log_lifted.saturating_sub(settings.log_blowup).saturating_sub(settings.log_last_layer);
        for (name, value, range) in [
            ("number of grinding bits", settings.pow_bits, 0..=32),
            ("number of queries", settings.queries, 1..=4096),
            ("log blowup", settings.log_blowup, 1..=16),
            ("log last layer", settings.log_last_layer, 0..=10),
            ("log lifting size", log_lifted, log_extended..=MAX_LOG_DOMAIN_SIZE),
            ("fold step", settings.fold_step, 1..=most_folds),
        ] {
            ensure!(range.contains(&value), "its {name} is out of range: {value}");
        }
        Ok(())
    }
}

impl Key {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let mut input = Decoder::new(bytes);
        let key =
            Self { shape: Shape::read(&mut input, b"GYREVKEY", "key")?, fixed_root: input.raw()? };
        let checksum: [u8; 32] = input.raw()?;
        input.finish()?;
        let body = &bytes[..bytes.len() - checksum.len()];
        ensure!(Blake2s256::digest(body)[..] == checksum, "its checksum is wrong");
        Ok(key)
    }
}
