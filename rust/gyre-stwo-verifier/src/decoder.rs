//! Reads the parts of `docs/specification/formats.md` into Stwo's types.

use anyhow::{Context, Result, ensure};
use stwo::core::fields::m31::{M31, P};
use stwo::core::fields::qm31::QM31;
use stwo::core::fri::{FriLayerProof, FriProof};
use stwo::core::pcs::quotients::CommitmentSchemeProof;
use stwo::core::pcs::{PcsConfig, TreeVec};
use stwo::core::poly::line::LinePoly;
use stwo::core::proof::StarkProof;
use stwo::core::vcs_lifted::verifier::MerkleDecommitmentLifted;

use crate::hashes::{Digest, SupportedChannel};

pub struct Decoder<'a> {
    rest: &'a [u8],
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.rest.is_empty(), "{} stray bytes follow its end", self.rest.len());
        Ok(())
    }

    pub fn raw<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().context("it is cut short")?;
        self.rest = rest;
        Ok(*bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.raw().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.raw().map(u64::from_le_bytes)
    }

    /// A forged count takes no more memory than the input backs.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.u32()? as usize;
        let mut items = Vec::with_capacity(count.min(self.rest.len() / size_of::<T>().max(1)));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn string(&mut self) -> Result<String> {
        let bytes = self.list(|input| Ok(input.raw::<1>()?[0]))?;
        String::from_utf8(bytes).context("a name is not UTF-8")
    }

    pub fn m31(&mut self) -> Result<M31> {
        let value = self.u32()?;
        ensure!(value < P, "a value is not reduced");
        Ok(M31(value))
    }

    pub fn qm31(&mut self) -> Result<QM31> {
        Ok(QM31::from_m31(self.m31()?, self.m31()?, self.m31()?, self.m31()?))
    }

    pub fn digest<MC: SupportedChannel>(&mut self) -> Result<Digest<MC>> {
        MC::digest_of(self.raw()?).context("a digest is not reduced")
    }

    /// From the roots to the last FRI layer.
    pub fn stark<MC: SupportedChannel>(&mut self, config: PcsConfig) -> Result<StarkProof<MC::H>> {
        Ok(StarkProof(CommitmentSchemeProof {
            config,
            commitments: TreeVec(self.list(Self::digest::<MC>)?),
            sampled_values: self.by_tree_and_column(Self::qm31)?,
            decommitments: TreeVec(self.list(Self::witness::<MC>)?),
            queried_values: self.by_tree_and_column(Self::m31)?,
            proof_of_work: self.u64()?,
            fri_proof: self.fri::<MC>()?,
        }))
    }

    fn by_tree_and_column<T>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T> + Copy,
    ) -> Result<TreeVec<Vec<Vec<T>>>> {
        Ok(TreeVec(self.list(|tree| tree.list(|column| column.list(item)))?))
    }

    fn witness<MC: SupportedChannel>(&mut self) -> Result<MerkleDecommitmentLifted<MC::H>> {
        Ok(MerkleDecommitmentLifted { hash_witness: self.list(Self::digest::<MC>)? })
    }

    fn fri<MC: SupportedChannel>(&mut self) -> Result<FriProof<MC::H>> {
        let layers = self.list(|input| {
            Ok(FriLayerProof {
                fri_witness: input.list(Self::qm31)?,
                decommitment: input.witness::<MC>()?,
                commitment: input.digest::<MC>()?,
            })
        });
        let mut layers = layers?.into_iter();
        let coefficients = self.list(Self::qm31)?;
        ensure!(coefficients.len().is_power_of_two(), "the last FRI layer has the wrong size");
        Ok(FriProof {
            first_layer: layers.next().context("it has no FRI layer")?,
            inner_layers: layers.collect(),
            last_layer_poly: LinePoly::new(coefficients),
        })
    }
}
