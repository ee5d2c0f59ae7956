//! Verifies a new proof with Stwo's verifier, which shares no code with the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gyre_stwo_verifier::hashes::SupportedChannel;
use gyre_sys::{Error, Progress, Result};
use stwo::core::air::Component;
use stwo::core::pcs::CommitmentSchemeVerifier;
use stwo::core::pcs::utils::prepare_preprocessed_query_positions;
use stwo::core::proof::StarkProof;
use stwo::core::vcs_lifted::verifier::MerkleVerifierLifted;
use stwo::core::verifier::verify_ex;

use super::component::ComponentProver;
use super::scheme::CommitmentSchemeProver;

const STAGE: &str = "self-check";

/// All that a proof is made from, and so all that it is verified against.
pub struct Statement<'a, B, MC: SupportedChannel> {
    pub components: &'a [&'a dyn ComponentProver],
    pub scheme: &'a CommitmentSchemeProver<'a, B, MC>,
    pub samples_all_preprocessed: bool,
    /// As it was before the proof.
    pub channel: MC::C,
}

/// A proof's query positions, in the order drawn, among 2^log_leaves leaves.
pub struct Queries {
    pub positions: Vec<usize>,
    pub log_leaves: u32,
}

impl<B, MC: SupportedChannel> Statement<'_, B, MC> {
    /// `final_channel` is the one that the caller gets back.
    pub fn self_check(
        &self,
        proof: &StarkProof<MC::H>,
        queries: &Queries,
        final_channel: &MC::C,
    ) -> Result<()> {
        if !self.scheme.self_check {
            return Ok(());
        }
        let progress = Progress::new();
        progress.begin(STAGE);
        // Stwo's verifier panics on some false proofs.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.verify(proof, final_channel)));
        let Err(reason) = outcome.unwrap_or(Err("Stwo's verifier panicked".into())) else {
            return Ok(());
        };
        let mut error = if self.reorders_preprocessed(queries) {
            Error::invalid_input(
                "Stwo's verifier rejects this proof, as its queries fall out of order in a \
                 preprocessed tree that is shorter than the others: set a lifting size",
            )
        } else {
            Error::failed_self_check(reason)
        };
        (error.stage, error.device) = (STAGE.into(), self.scheme.device.name().into());
        Err(error)
    }

    fn verify(&self, proof: &StarkProof<MC::H>, final_channel: &MC::C) -> Result<(), String> {
        let trees = &self.scheme.trees;
        let roots = proof.commitments.split_last().map_or(&[][..], |(_composition, roots)| roots);
        if !trees.iter().map(|tree| tree.root).eq(roots.iter().copied()) {
            return Err("its roots are not those that were committed".into());
        }
        let mut verifier = CommitmentSchemeVerifier::<MC>::new(self.scheme.config);
        verifier.trees.extend((0..trees.len()).map(|index| self.tree_verifier(index)));
        let components: Vec<_> = self.components.iter().map(|&c| c as &dyn Component).collect();
        let (channel, samples_all) = (&mut self.channel.clone(), self.samples_all_preprocessed);
        verify_ex(&components, channel, &mut verifier, proof.clone(), samples_all)
            .map_err(|error| error.to_string())?;
        if MC::state(channel) != MC::state(final_channel) {
            return Err("the prover's channel does not end as the verifier's".into());
        }
        Ok(())
    }

    fn tree_verifier(&self, index: usize) -> MerkleVerifierLifted<MC::H> {
        let (tree, config) = (&self.scheme.trees[index], self.scheme.config);
        let extended = tree.log_sizes.iter().map(|log| log + config.fri_config.log_blowup_factor);
        // Stwo's prover does not lift a tree that has no columns.
        let lifting = config.lifting_log_size.filter(|_| !tree.log_sizes.is_empty());
        MerkleVerifierLifted::new(tree.root, extended.collect(), lifting)
    }

    /// Stwo's Merkle openings need sorted positions, which a shorter tree's may not be.
    fn reorders_preprocessed(&self, queries: &Queries) -> bool {
        let mut positions = queries.positions.clone();
        positions.sort_unstable();
        let height = self.tree_verifier(0).height;
        !prepare_preprocessed_query_positions(&positions, queries.log_leaves, height).is_sorted()
    }
}
