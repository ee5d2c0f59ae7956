//! The replacements for Stwo's commitment scheme and tree builder. They keep its type parameters,
//! with `SimdBackend` naming the columns' type, so that a port's signatures stay as they are.

use std::ops::Deref;

use gyre_stwo_verifier::hashes::{Digest, SupportedChannel};
use gyre_sys::{Device, Error, Result};
use stwo::core::channel::MerkleChannel;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::{PcsConfig, TreeSubspan, TreeVec};
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::circle::CircleCoefficients;

use super::columns::{Evaluation, evaluate};
use super::component::ComponentProver;
use super::plan::{ProofOutline, ProofPlan};
use super::tree::{Builder, CommitmentTreeProver};
use super::witness::Witness;

/// The trees of one proof.
pub struct CommitmentSchemeProver<'a, B, MC: MerkleChannel> {
    pub config: PcsConfig,
    pub(super) device: &'a Device,
    pub(super) trees: Vec<CommitmentTreeProver<B, MC>>,
    /// Stwo's `commit` returns nothing, so a port may overlook its error. Later steps repeat it.
    failure: Option<Error>,
    pub(super) self_check: bool,
    plan: Option<ProofPlan>,
}

impl<B, MC: MerkleChannel> CommitmentSchemeProver<'_, B, MC> {
    pub(super) fn require_no_failure(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl<'a, MC: SupportedChannel> CommitmentSchemeProver<'a, SimdBackend, MC> {
    /// Takes a device where Stwo's takes twiddles.
    pub fn new(config: PcsConfig, device: &'a Device) -> Self {
        Self { config, device, trees: Vec::new(), failure: None, self_check: true, plan: None }
    }

    /// By default `prove` verifies each proof, which catches a fault of the hardware.
    #[must_use]
    pub fn without_self_check(self) -> Self {
        Self { self_check: false, ..self }
    }

    /// Does nothing: Gyre never needs the coefficients, and the proof is the same.
    pub fn set_store_polynomials_coefficients(&mut self) {}

    /// Chooses the fastest use of memory that fits the rest of the proof, beside the trees that the
    /// scheme has, and [`follow`](Self::follow)s it. If none fits, the error has the kind
    /// `OutOfMemory` and says what the proof needs; nothing has been uploaded, and the scheme is as
    /// it was.
    ///
    /// Planning captures the components and may make dry runs, so keep the plan for later proofs.
    pub fn plan(&mut self, outline: &ProofOutline) -> Result<ProofPlan> {
        self.require_no_failure()?;
        let plan = ProofPlan::new(self, outline)?;
        self.follow(&plan);
        Ok(plan)
    }

    /// Has later tree builders and `prove` use memory as planned. The plan must be for this device
    /// and config. A proof of other trees or components is still correct, but may run out of
    /// memory.
    pub fn follow(&mut self, plan: &ProofPlan) {
        if plan.0.device() != self.device {
            let message = "the plan is for another device than the scheme";
            self.failure.get_or_insert(Error::invalid_input(message));
        }
        self.plan = Some(plan.clone());
    }

    pub fn tree_builder(&mut self) -> TreeBuilder<'_, 'a, SimdBackend, MC> {
        let builder = self.require_no_failure().and_then(|()| {
            let mut builder = Builder::new::<MC>(self.device, &self.config)?;
            self.plan.as_ref().map(|plan| builder.follow(plan)).transpose()?;
            Ok(builder)
        });
        TreeBuilder { scheme: self, builder, n_columns: 0 }
    }

    /// Adds a tree that was committed before, and mixes its root. It takes a reference or Stwo's
    /// `MaybeOwned`.
    pub fn commit_tree(
        &mut self,
        tree: impl Deref<Target = CommitmentTreeProver<SimdBackend, MC>>,
        channel: &mut MC::C,
    ) {
        if tree.device() != self.device {
            let message =
                format!("tree {} lies on another device than the scheme", self.trees.len());
            self.failure.get_or_insert(Error::invalid_input(message));
        }
        MC::mix_root(channel, tree.root());
        self.trees.push(tree.clone());
    }

    /// A clone of one can go to a later proof's `commit_tree`.
    pub fn trees(&self) -> &[CommitmentTreeProver<SimdBackend, MC>] {
        &self.trees
    }

    pub fn roots(&self) -> TreeVec<Digest<MC>> {
        TreeVec(self.trees.iter().map(CommitmentTreeProver::root).collect())
    }
}

/// Uploads and extends columns as they come. If that fails, `commit` returns the error.
pub struct TreeBuilder<'a, 'b, B, MC: MerkleChannel> {
    scheme: &'a mut CommitmentSchemeProver<'b, B, MC>,
    builder: Result<Builder>,
    n_columns: usize,
}

impl<MC: SupportedChannel> TreeBuilder<'_, '_, SimdBackend, MC> {
    /// Says how many cells the proof has yet to commit to, in this tree and the later ones. The
    /// builder then leaves memory for those, where it would otherwise guess. It is for callers who
    /// know too little for [`plan`](CommitmentSchemeProver::plan), which is exact.
    pub fn expect_cells(&mut self, n_cells: usize) {
        self.try_step(|builder| builder.expect(n_cells));
    }

    fn try_step(&mut self, step: impl FnOnce(&mut Builder) -> Result<()>) {
        if let Ok(builder) = &mut self.builder
            && let Err(error) = step(builder)
        {
            self.builder = Err(error);
        }
    }

    pub fn extend_evals(&mut self, columns: Vec<Evaluation>) -> TreeSubspan {
        self.extend_evals_ref(&columns)
    }

    /// Leaves the columns with the caller.
    pub fn extend_evals_ref(&mut self, columns: &[Evaluation]) -> TreeSubspan {
        let col_start = self.n_columns;
        self.n_columns += columns.len();
        self.try_step(|builder| builder.add_columns(columns));
        TreeSubspan { tree_index: self.scheme.trees.len(), col_start, col_end: self.n_columns }
    }

    /// Has the device write the witness's columns, so that none is uploaded.
    pub fn extend_witness(&mut self, witness: &Witness) -> TreeSubspan {
        let col_start = self.n_columns;
        self.n_columns += witness.log_sizes().count();
        self.try_step(|builder| builder.add_witness(witness));
        TreeSubspan { tree_index: self.scheme.trees.len(), col_start, col_end: self.n_columns }
    }

    /// Slower than `extend_evals`, since `SimdBackend` first evaluates the polynomials.
    pub fn extend_polys(
        &mut self,
        columns: impl IntoIterator<Item = CircleCoefficients<SimdBackend>>,
    ) -> TreeSubspan {
        self.extend_evals(evaluate(&Vec::from_iter(columns)))
    }

    /// Computes the components' LogUp columns on the device, as `LogupTraceGenerator` would, and
    /// returns the claimed sum of each; zero where there are no lookups.
    ///
    /// The components' own claimed sums are not read. So make them first with zeros and an
    /// allocator of their own, and then again with the results, for `prove`.
    pub fn extend_logup(&mut self, components: &[&dyn ComponentProver]) -> Result<Vec<QM31>> {
        let builder = self.builder.as_mut().map_err(|error| error.clone())?;
        let sums = builder.add_lookups(&self.scheme.trees, components);
        self.n_columns = builder.n_columns();
        sums.inspect_err(|error| self.builder = Err(error.clone()))
    }

    /// Hashes the tree, and mixes its root.
    pub fn commit(self, channel: &mut MC::C) -> Result<()> {
        let Self { scheme, builder, .. } = self;
        let tree = builder.and_then(|builder| builder.commit(scheme.device));
        let tree = tree.inspect_err(|error| scheme.failure = Some(error.clone()))?;
        scheme.commit_tree(&tree, channel);
        Ok(())
    }
}
