//! Counts the cases that had each feature.

use std::fmt;

use anyhow::{Context, Result};

use super::checks::Reference;
use super::features::features;
use crate::settings::{Hash, Settings};

const FEATURES_PER_LINE: usize = 3;

#[derive(Default)]
pub struct Coverage {
    counts: Vec<(String, usize)>,
}

impl Coverage {
    pub fn record(&mut self, reference: &Reference, settings: &Settings) -> Result<()> {
        let mut features = features(&reference.statement, settings);
        let nonce = reference.proof.stark()?["proof_of_work"].as_u64().context("no nonce")?;
        for hash in Hash::ALL {
            features.push((
                format!("nonce past 2^32, {hash}"),
                settings.hash == hash && nonce >> 32 != 0,
            ));
        }
        if self.counts.is_empty() {
            self.counts = features.iter().map(|(name, _)| (name.clone(), 0)).collect();
        }
        for ((_, count), (_, present)) in self.counts.iter_mut().zip(features) {
            *count += usize::from(present);
        }
        Ok(())
    }

    pub fn missing(&self) -> Vec<&str> {
        self.counts.iter().filter(|(_, count)| *count == 0).map(|(name, _)| name.as_str()).collect()
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in self.counts.chunks(FEATURES_PER_LINE) {
            let cells: String =
                line.iter().map(|(name, count)| format!("{count:5} {name:29}")).collect();
            writeln!(f, "{}", cells.trim_end())?;
        }
        Ok(())
    }
}
