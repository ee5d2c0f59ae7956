//! The STARK that proves both a Cairo run and the circuit that verifies such a proof: a preprocessed
//! tree that many proofs share, a base trace from a witness, and one LogUp over all tables.

use std::ffi::CString;

use gyre_stwo::{
    CommitmentSchemeProver, CommitmentTreeProver, ComponentProver, ProofOutline, ProofPlan,
    Witness, grind, prove_ex,
};
use num_traits::Zero;
use stwo::core::channel::Channel;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;
use stwo::core::proof::ExtendedStarkProof;
use stwo::prover::backend::simd::SimdBackend;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::verifier::hex_of;
use crate::{CairoChannel, Device, Error, ErrorKind, Result};

type Tree<MC> = CommitmentTreeProver<SimdBackend, MC>;

/// A proof's memory depends on nothing else of a statement.
type Shape = Vec<(CString, u64)>;

/// What is proved, in upstream's types for it.
pub trait Statement {
    /// The proof of work before the lookups' challenges.
    const INTERACTION_POW_BITS: u32;
    type Challenges;
    /// Each table's sum of lookups.
    type Sums;
    type Components;

    fn witness(&self) -> &Witness;
    fn mix_claim<MC: CairoChannel>(&self, channel: &mut MC::C);
    fn draw(channel: &mut impl Channel) -> Self::Challenges;
    fn sums(&self, next_sum: impl FnMut() -> QM31) -> Self::Sums;
    fn mix_sums(sums: &Self::Sums, channel: &mut impl Channel);
    fn components(
        &self,
        challenges: &Self::Challenges,
        sums: &Self::Sums,
        column_ids: &[PreProcessedColumnId],
    ) -> Result<Self::Components>;
    fn provers(components: &Self::Components) -> Vec<&dyn ComponentProver>;
    /// The sum of all lookups, which is zero for a true statement.
    fn imbalance(&self, challenges: &Self::Challenges, sums: &Self::Sums) -> QM31;
}

pub struct Stark<S: Statement, MC: CairoChannel> {
    pub interaction_pow: u64,
    pub sums: S::Sums,
    pub proof: ExtendedStarkProof<MC::H>,
    pub imbalance: QM31,
}

/// What all of a prover's proofs share.
pub struct Setup {
    pub config: PcsConfig,
    pub salt: u32,
    pub samples_all_preprocessed: bool,
    pub column_ids: Vec<PreProcessedColumnId>,
    pub preprocessed: Witness,
    /// What the preprocessed root must be, if that is known.
    pub root: Option<String>,
}

pub struct StarkProver<MC: CairoChannel> {
    device: Device,
    setup: Setup,
    /// The preprocessed tree, and whether it was planned with memory to spare.
    tree: Option<(Tree<MC>, bool)>,
    /// The latest statement's, which serves later ones of its shape.
    plan: Option<(Shape, ProofPlan)>,
    pub peak_bytes: usize,
}

impl<MC: CairoChannel> StarkProver<MC> {
    pub fn new(device: &Device, setup: Setup) -> Self {
        Self { device: device.clone(), setup, tree: None, plan: None, peak_bytes: 0 }
    }

    /// The device counts its peak afresh in every step.
    fn note_peak(&mut self) -> Result<()> {
        self.peak_bytes = self.peak_bytes.max(self.device.memory_stats()?.peak_bytes);
        Ok(())
    }

    /// Commits to the preprocessed columns without a statement, unless memory is tight.
    pub fn preprocess_early(&mut self) -> Result<()> {
        if self.tree.is_some() {
            return Ok(());
        }
        let outline = ProofOutline { witnesses: &[&self.setup.preprocessed], ..Default::default() };
        let plan =
            CommitmentSchemeProver::<_, MC>::new(self.setup.config, &self.device).plan(&outline);
        let keep = |plan: ProofPlan| plan.is_resident()?.then(|| self.keep_tree(&plan)).transpose();
        match plan.and_then(keep) {
            Err(error) if error.kind != ErrorKind::OutOfMemory => Err(error),
            _ => Ok(()),
        }
    }

    /// Plans the proof, and commits to the preprocessed columns unless that is done.
    pub fn set_up(&mut self, statement: &impl Statement) -> Result<(ProofPlan, Tree<MC>)> {
        let plan = self.plan_for(statement)?;
        let kept = self.tree.as_ref().map(|(tree, _)| tree.clone());
        let tree = kept.map_or_else(|| self.keep_tree(&plan), Ok)?;
        Ok((plan, tree))
    }

    fn plan_for(&mut self, statement: &impl Statement) -> Result<ProofPlan> {
        let shape = statement.witness().shape();
        if let Some((_, plan)) = self.plan.as_ref().filter(|(planned, _)| *planned == shape) {
            return Ok(plan.clone());
        }
        let mut plan = self.make_plan(statement);
        // The tree was stored to suit a smaller run. A new one takes less memory, and little time.
        let is_in_the_way = match (&self.tree, &plan) {
            (Some((_, true)), Ok(plan)) => !plan.is_resident()?,
            (Some(_), Err(error)) => error.kind == ErrorKind::OutOfMemory,
            _ => false,
        };
        if is_in_the_way {
            (self.tree, self.plan) = (None, None);
            plan = self.make_plan(statement);
        }
        Ok(self.plan.insert((shape, plan?)).1.clone())
    }

    fn make_plan<S: Statement>(&self, statement: &S) -> Result<ProofPlan> {
        let mut scheme = CommitmentSchemeProver::new(self.setup.config, &self.device);
        let witnesses = [&self.setup.preprocessed, statement.witness()];
        if let Some((tree, _)) = &self.tree {
            scheme.commit_tree(tree, &mut MC::C::default());
        }
        let components =
            self.components_without_sums(statement, &S::draw(&mut MC::C::default()))?;
        scheme.plan(&ProofOutline {
            witnesses: &witnesses[scheme.trees().len()..],
            extends_logup: true,
            components: &S::provers(&components),
            include_all_preprocessed_columns: self.setup.samples_all_preprocessed,
            ..Default::default()
        })
    }

    fn components_without_sums<S: Statement>(
        &self,
        statement: &S,
        challenges: &S::Challenges,
    ) -> Result<S::Components> {
        statement.components(challenges, &statement.sums(QM31::zero), &self.setup.column_ids)
    }

    fn keep_tree(&mut self, plan: &ProofPlan) -> Result<Tree<MC>> {
        let tree = commit_preprocessed(
            &self.device,
            self.setup.config,
            &self.setup.preprocessed,
            Some(plan),
        )?;
        self.note_peak()?;
        if self.setup.root.as_ref().is_some_and(|root| *root != hex_of::<MC>(&tree.root())) {
            return Err(Error::failed_self_check(
                "its preprocessed root is not the well-known one",
            ));
        }
        self.tree = Some((tree.clone(), plan.is_resident()?));
        Ok(tree)
    }

    pub fn prove<S: Statement>(&mut self, statement: &S) -> Result<Stark<S, MC>> {
        // A failure may mean that less memory is free than when the plan was made.
        self.follow_plan(statement).inspect_err(|_| self.plan = None)
    }

    fn follow_plan<S: Statement>(&mut self, statement: &S) -> Result<Stark<S, MC>> {
        let (plan, preprocessed_tree) = self.set_up(statement)?;
        let (device, channel) = (self.device.clone(), &mut MC::C::default());
        // Each statement's verifier checks all that the scheme's would, and the claim too.
        let mut scheme =
            CommitmentSchemeProver::new(self.setup.config, &device).without_self_check();
        scheme.follow(&plan);
        channel.mix_felts(&[self.setup.salt.into()]);
        self.setup.config.mix_into(channel);
        scheme.commit_tree(&preprocessed_tree, channel);

        statement.mix_claim::<MC>(channel);
        let mut builder = scheme.tree_builder();
        builder.extend_witness(statement.witness());
        self.note_peak()?;
        builder.commit(channel)?;
        self.note_peak()?;

        let interaction_pow = grind::<MC>(&device, channel, S::INTERACTION_POW_BITS)?;
        channel.mix_u64(interaction_pow);
        let challenges = S::draw(channel);
        let mut builder = scheme.tree_builder();
        let components = self.components_without_sums(statement, &challenges)?;
        let mut sums = builder.extend_logup(&S::provers(&components))?.into_iter();
        self.note_peak()?;
        let sums = statement.sums(|| sums.next().expect("each table has a sum"));
        S::mix_sums(&sums, channel);
        builder.commit(channel)?;
        self.note_peak()?;

        let components = statement.components(&challenges, &sums, &self.setup.column_ids)?;
        let samples_all = self.setup.samples_all_preprocessed;
        let proof = prove_ex(&S::provers(&components), channel, scheme, samples_all)?;
        self.note_peak()?;
        Ok(Stark {
            interaction_pow,
            imbalance: statement.imbalance(&challenges, &sums),
            sums,
            proof,
        })
    }
}

pub fn commit_preprocessed<MC: CairoChannel>(
    device: &Device,
    config: PcsConfig,
    columns: &Witness,
    plan: Option<&ProofPlan>,
) -> Result<Tree<MC>> {
    let mut scheme = CommitmentSchemeProver::new(config, device);
    plan.inspect(|plan| scheme.follow(plan));
    let mut builder = scheme.tree_builder();
    builder.extend_witness(columns);
    builder.commit(&mut MC::C::default())?;
    Ok(scheme.trees()[0].clone())
}
