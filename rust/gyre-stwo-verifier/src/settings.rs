//! The caller's choices for a proof.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hash {
    Blake2s = 0,
    Blake2sM31 = 1,
    Poseidon252 = 2,
}

impl Hash {
    pub const ALL: [Hash; 3] = [Hash::Blake2s, Hash::Blake2sM31, Hash::Poseidon252];
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Hash::Blake2s => "blake2s",
            Hash::Blake2sM31 => "blake2s-m31",
            Hash::Poseidon252 => "poseidon252",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    pub hash: Hash,
    pub pow_bits: u32,
    pub queries: u32,
    pub log_blowup: u32,
    pub fold_step: u32,
    pub log_last_layer: u32,
    pub log_lifting: Option<u32>,
    pub is_hiding: bool,
}

impl Settings {
    /// The flags that ask `gyre prove` for these settings. None makes it hide: the AIR must be
    /// secret for that.
    pub fn flags(&self) -> Vec<String> {
        let numbers = [
            ("--pow-bits", self.pow_bits),
            ("--queries", self.queries),
            ("--log-blowup", self.log_blowup),
            ("--fold-step", self.fold_step),
            ("--log-last-layer", self.log_last_layer),
        ];
        let lifting = self.log_lifting.map(|size| ("--log-lifting", size));
        let mut flags = vec!["--hash".to_owned(), self.hash.to_string()];
        for (flag, value) in numbers.into_iter().chain(lifting) {
            flags.extend([flag.to_owned(), value.to_string()]);
        }
        flags.extend((!self.is_hiding).then(|| "--reveal".to_owned()));
        flags
    }
}
