//! Checks a proof file against an AIR file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use gyre_files::Protocol;
use gyre_files::air::Air;
use gyre_files::io::TableValues;

use crate::decoder::Decoder;
use crate::files::{Key, Shape};
use crate::hashes::SupportedChannel;
use crate::security::DEFAULT_MIN_SECURITY_BITS;
use crate::stark::{Proof, verify_stark};
use crate::statement::Statement;
use crate::{fixed_root, rules, with_channel};

/// Checks the proofs that `gyre prove` makes of one AIR.
#[derive(Debug)]
pub struct Verifier {
    air: Air,
    folder: PathBuf,
    key: Option<Key>,
    min_security_bits: u32,
}

/// What an accepted proof establishes. Absent tables, and the public values that only they name,
/// are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    pub public_values: BTreeMap<String, u32>,
    pub rows: BTreeMap<String, u32>,
    /// The security of the protocol's weakest round, if no attack is cheaper than the known ones.
    pub security_bits: u32,
    /// The same by theorems alone.
    pub proven_bits: u32,
    /// Whether the proof is of the kind that hides its traces.
    pub is_hiding: bool,
}

impl Verifier {
    /// Reads an AIR file that `gyre check` accepts. It asks for 88 bits of security.
    pub fn load(air_file: impl AsRef<Path>) -> Result<Self, Error> {
        let path = air_file.as_ref();
        let mut air = Air::load(path).map_err(Error::invalid_input)?;
        air.lower(3, 2).map_err(Error::invalid_input)?;
        let folder = path.parent().unwrap_or(path).to_owned();
        Ok(Self { air, folder, key: None, min_security_bits: DEFAULT_MIN_SECURITY_BITS })
    }

    /// Takes the bytes that `gyre key` wrote. They pin the settings, the heights and whether proofs
    /// are hidden, and stand for the fixed columns, whose files are then not read.
    pub fn with_key(self, key: &[u8]) -> Result<Self, Error> {
        let key = Key::read(key).context("the key").map_err(Error::invalid_input)?;
        if key.shape.air_digest != self.air.digest() {
            return Err(Error::InvalidInput("the key is for another AIR".to_owned()));
        }
        Ok(Self { key: Some(key), ..self })
    }

    /// [`Verdict::security_bits`] must reach this.
    #[must_use]
    pub fn with_min_security(self, bits: u32) -> Self {
        Self { min_security_bits: bits, ..self }
    }

    /// Takes the bytes of a proof file.
    pub fn verify(&self, proof: &[u8]) -> Result<Verdict, Error> {
        let mut input = Decoder::new(proof);
        let statement = self.read_statement(&mut input).map_err(Error::rejected)?;
        with_channel!(statement.hash, Self::verify_rest(self, &statement, input))?;
        let tables = statement.tables.iter();
        let names = tables.clone().flat_map(|layout| &layout.table.public);
        let security = statement.security();
        Ok(Verdict {
            public_values: names.map(|name| (name.clone(), statement.public[name])).collect(),
            rows: tables.map(|layout| (layout.table.name.clone(), 1 << layout.log_rows)).collect(),
            security_bits: security.bits,
            proven_bits: security.proven_bits,
            is_hiding: statement.is_hiding,
        })
    }

    fn read_statement(&self, input: &mut Decoder) -> anyhow::Result<Statement<'_>> {
        let shape = Shape::read(input, b"GYREPROF", "proof")?;
        let public = input.list(|input| Ok((input.string()?, input.m31()?.0)))?;
        ensure!(shape.air_digest == self.air.digest(), "it is a proof of another AIR");
        let (names, log_rows): (Vec<_>, _) = shape.heights.iter().cloned().unzip();
        let own_names = self.air.tables.iter().map(|table| &table.name);
        ensure!(names.iter().eq(own_names), "its tables are not the AIR's");
        let names = public.iter().map(|(name, _)| name);
        ensure!(names.eq(self.air.public_names()), "its public values are not the AIR's");
        if let Some(key) = &self.key {
            let kind = |shape: &Shape| if shape.settings.is_hiding { "hidden" } else { "revealed" };
            let (own, pinned) = (kind(&shape), kind(&key.shape));
            ensure!(own == pinned, "it is {own}, and the key is for {pinned} proofs");
            ensure!(key.shape == shape, "its settings or heights are not the key's");
        }

        let public = public.into_iter().collect();
        let statement = Statement::new(&self.air, log_rows, public, &shape.settings)?;
        let has_lifting = statement.config.lifting_log_size == shape.settings.log_lifting;
        ensure!(has_lifting, "it lacks the lifting size that it needs");
        rules::require_allowed_heights(&statement)?;
        let (bits, least) = (statement.security().bits, self.min_security_bits);
        ensure!(
            bits >= least,
            "it has {bits} bits of security, and {least} are required; a lower minimum \
             (`with_min_security({bits})`) would allow it"
        );
        Ok(statement)
    }

    fn verify_rest<MC: SupportedChannel>(
        &self,
        statement: &Statement,
        mut input: Decoder,
    ) -> Result<(), Error> {
        let verify = || {
            let proof = Proof {
                lookup_nonce: input.u64()?,
                lookup_sums: input.list(Decoder::qm31)?,
                stark: input.stark::<MC>(statement.config)?,
            };
            input.finish()?;
            let root = proof.stark.commitments.first().map(MC::digest_bytes);
            verify_stark::<MC>(statement, proof).map(|()| root)
        };
        let claimed_root = verify().map_err(Error::rejected)?;
        let true_root = match &self.key {
            Some(key) => key.fixed_root,
            None => self.commit_to_fixed_columns::<MC>(statement)?,
        };
        if claimed_root != Some(true_root) {
            return Err(Error::Rejected("it was made with other fixed columns".to_owned()));
        }
        Ok(())
    }

    fn commit_to_fixed_columns<MC: SupportedChannel>(
        &self,
        statement: &Statement,
    ) -> Result<[u8; 32], Error> {
        rules::require_affordable_without_key(statement).map_err(Error::invalid_input)?;
        let mut tables = Vec::new();
        for layout in &statement.tables {
            let fixed = TableValues::read_fixed_at(
                layout.table,
                &self.folder,
                Protocol::Circle.field(),
                1 << layout.log_rows,
            )
            .context("without a key (from `gyre key`) fixed columns must be in plain files")
            .map_err(Error::invalid_input)?;
            if fixed.iter().any(|column| column.len() != 1 << layout.log_rows) {
                let name = &layout.table.name;
                return Err(Error::rejected(anyhow!(
                    "`{name}` is not as tall as its fixed columns"
                )));
            }
            tables.push(TableValues { log_rows: layout.log_rows, columns: Vec::new(), fixed });
        }
        let root = fixed_root::root_of::<MC>(statement, &tables.iter().collect::<Vec<_>>());
        Ok(MC::digest_bytes(&root))
    }
}

/// Why a proof was not accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The proof is false or damaged.
    Rejected(String),
    /// The AIR, the key or a file of fixed columns cannot be used, or a key is needed.
    InvalidInput(String),
}

impl Error {
    pub(crate) fn rejected(cause: anyhow::Error) -> Self {
        Self::Rejected(format!("{cause:#}"))
    }

    pub(crate) fn invalid_input(cause: anyhow::Error) -> Self {
        Self::InvalidInput(format!("{cause:#}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(reason) => write!(f, "the proof is rejected: {reason}"),
            Self::InvalidInput(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for Error {}
