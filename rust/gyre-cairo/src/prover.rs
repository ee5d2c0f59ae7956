//! Proves a run: stwo-cairo's transcript, over trees that Gyre's engine commits to.

use std::ffi::CString;

use cairo_air::cairo_components::CairoComponents;
use cairo_air::claims::{CairoClaim, lookup_sum};
use cairo_air::relations::CommonLookupElements;
use cairo_air::verifier::CairoVerificationError::ProofOfWork;
use cairo_air::verifier::INTERACTION_POW_BITS;
use gyre_stwo::{
    CommitmentSchemeProver, CommitmentTreeProver, ProofOutline, ProofPlan, Witness, grind, prove_ex,
};
use num_traits::Zero;
use stwo::core::channel::Channel;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;
use stwo::prover::backend::simd::SimdBackend;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::error::{catching, rejection, start_threads};
use crate::tables::any_elements;
use crate::traces::explain_panic;
use crate::verifier::hex_of;
use crate::{
    CairoChannel, CairoProof, Device, Error, ErrorKind, ProverParameters, Result, Traces, Verdict,
    preprocessed, tables,
};

type Tree<MC> = CommitmentTreeProver<SimdBackend, MC>;

/// A proof's memory depends on nothing else of a run.
type Shape = Vec<(CString, u64)>;

/// Proves any number of runs with one set of parameters, and one preprocessed commitment.
pub struct Prover<MC: CairoChannel> {
    device: Device,
    params: ProverParameters,
    column_ids: Vec<PreProcessedColumnId>,
    preprocessed: Witness,
    /// The preprocessed tree, and whether it was planned with memory to spare.
    tree: Option<(Tree<MC>, bool)>,
    /// The latest run's, which serves later runs of its shape.
    plan: Option<(Shape, ProofPlan)>,
    peak_bytes: usize,
    self_check: bool,
}

impl<MC: CairoChannel> Prover<MC> {
    pub fn new(device: &Device, params: &ProverParameters) -> Result<Self> {
        if params.channel_hash as u8 != MC::CHANNEL_HASH as u8 {
            return Err(Error::invalid_input(
                "the parameters name another hash than the channel's",
            ));
        }
        start_threads()?;
        Ok(Self {
            device: device.clone(),
            params: *params,
            column_ids: params.preprocessed_trace.to_preprocessed_trace().ids(),
            preprocessed: preprocessed::witness(params.preprocessed_trace)?,
            tree: None,
            plan: None,
            peak_bytes: 0,
            self_check: true,
        })
    }

    /// By default `prove` verifies each proof, which catches a fault of the hardware. Turn that off
    /// where [`self_check`] follows, as on another thread.
    #[must_use]
    pub fn without_self_check(self) -> Self {
        Self { self_check: false, ..self }
    }

    /// The most memory that a rank has taken so far.
    pub fn peak_bytes(&self) -> usize {
        self.peak_bytes
    }

    /// The device counts its peak afresh in every step.
    fn note_peak(&mut self) -> Result<()> {
        self.peak_bytes = self.peak_bytes.max(self.device.memory_stats()?.peak_bytes);
        Ok(())
    }

    /// Commits to the preprocessed columns before any run is known, as while the first is still
    /// running. Where memory is tight it leaves that to the run's plan.
    pub fn preprocess_early(&mut self) -> Result<()> {
        if self.tree.is_some() {
            return Ok(());
        }
        let outline = ProofOutline { witnesses: &[&self.preprocessed], ..Default::default() };
        let config = self.params.pcs_config;
        let plan = CommitmentSchemeProver::<_, MC>::new(config, &self.device).plan(&outline);
        let keep = |plan: ProofPlan| plan.is_resident()?.then(|| self.keep_tree(&plan)).transpose();
        match plan.and_then(keep) {
            Err(error) if error.kind != ErrorKind::OutOfMemory => Err(error),
            _ => Ok(()),
        }
    }

    /// Plans the proof's memory, and commits to the preprocessed columns unless that is done. A run
    /// that cannot fit is refused here, with no trace written. [`prove`](Self::prove) does the
    /// same, so call this only to time the two apart.
    pub fn preprocess(&mut self, traces: &Traces) -> Result<()> {
        self.set_up(traces).map(drop)
    }

    fn set_up(&mut self, traces: &Traces) -> Result<(ProofPlan, Tree<MC>)> {
        if traces.variant != self.params.preprocessed_trace {
            return Err(Error::invalid_input("the traces are for another preprocessed trace"));
        }
        let plan = self.plan_for(traces)?;
        let kept = self.tree.as_ref().map(|(tree, _)| tree.clone());
        let tree = kept.map_or_else(|| self.keep_tree(&plan), Ok)?;
        Ok((plan, tree))
    }

    fn plan_for(&mut self, traces: &Traces) -> Result<ProofPlan> {
        let shape = traces.witness.shape();
        if let Some((_, plan)) = self.plan.as_ref().filter(|(planned, _)| *planned == shape) {
            return Ok(plan.clone());
        }
        let mut plan = self.make_plan(traces);
        // The tree was stored to suit a smaller run. A new one takes less memory, and little time.
        let is_in_the_way = match (&self.tree, &plan) {
            (Some((_, true)), Ok(plan)) => !plan.is_resident()?,
            (Some(_), Err(error)) => error.kind == ErrorKind::OutOfMemory,
            _ => false,
        };
        if is_in_the_way {
            (self.tree, self.plan) = (None, None);
            plan = self.make_plan(traces);
        }
        Ok(self.plan.insert((shape, plan?)).1.clone())
    }

    fn make_plan(&self, traces: &Traces) -> Result<ProofPlan> {
        let mut scheme = CommitmentSchemeProver::new(self.params.pcs_config, &self.device);
        let witnesses = [&self.preprocessed, &traces.witness];
        if let Some((tree, _)) = &self.tree {
            scheme.commit_tree(tree, &mut MC::C::default());
        }
        let components = components_without_sums(&traces.claim, &any_elements(), &self.column_ids)?;
        scheme.plan(&ProofOutline {
            witnesses: &witnesses[scheme.trees().len()..],
            extends_logup: true,
            components: &tables::provers(&components),
            include_all_preprocessed_columns: self.params.include_all_preprocessed_columns,
            ..Default::default()
        })
    }

    fn keep_tree(&mut self, plan: &ProofPlan) -> Result<Tree<MC>> {
        let ProverParameters { pcs_config, preprocessed_trace, .. } = self.params;
        let tree = commit_preprocessed(&self.device, pcs_config, &self.preprocessed, Some(plan))?;
        self.note_peak()?;
        let known = preprocessed::known_root(preprocessed_trace, MC::CHANNEL_HASH, &pcs_config);
        if known.is_some_and(|root| root != hex_of::<MC>(&tree.root())) {
            return Err(Error::failed_self_check("its preprocessed root is not Cairo's"));
        }
        self.tree = Some((tree.clone(), plan.is_resident()?));
        Ok(tree)
    }

    /// The proof has been verified, unless the prover is `without_self_check`.
    pub fn prove(&mut self, traces: &Traces) -> Result<CairoProof<MC::H>> {
        // A failure may mean that less memory is free than when the plan was made.
        let (proof, imbalance) =
            self.prove_with_imbalance(traces).inspect_err(|_| self.plan = None)?;
        if !imbalance.is_zero() {
            let message = "the run is not valid: its steps and its memory do not agree";
            return Err(Error::new(ErrorKind::Unsatisfied, message));
        }
        if self.self_check {
            self_check::<MC>(&proof)?;
        }
        Ok(proof)
    }

    /// Also returns the sum of all lookups, which is zero for a valid run.
    pub(crate) fn prove_with_imbalance(
        &mut self,
        traces: &Traces,
    ) -> Result<(CairoProof<MC::H>, QM31)> {
        let ProverParameters { channel_salt, pcs_config, preprocessed_trace, .. } = self.params;
        let (plan, preprocessed_tree) = self.set_up(traces)?;
        let (device, claim) = (self.device.clone(), traces.claim.clone());
        let channel = &mut MC::C::default();
        // Cairo's verifier checks all that the scheme's would, and the claim too.
        let mut scheme = CommitmentSchemeProver::new(pcs_config, &device).without_self_check();
        scheme.follow(&plan);
        channel.mix_felts(&[channel_salt.into()]);
        pcs_config.mix_into(channel);
        scheme.commit_tree(&preprocessed_tree, channel);

        claim.mix_into::<MC>(channel);
        let mut builder = scheme.tree_builder();
        builder.extend_witness(&traces.witness);
        self.note_peak()?;
        builder.commit(channel)?;
        self.note_peak()?;

        let interaction_pow = grind::<MC>(&device, channel, INTERACTION_POW_BITS)?;
        channel.mix_u64(interaction_pow);
        let elements = CommonLookupElements::draw(channel);
        let mut builder = scheme.tree_builder();
        let components = components_without_sums(&claim, &elements, &self.column_ids)?;
        let mut sums = builder.extend_logup(&tables::provers(&components))?.into_iter();
        self.note_peak()?;
        let interaction_claim =
            tables::interaction_claim(&claim, || sums.next().expect("each table has a sum"));
        interaction_claim.mix_into(channel);
        builder.commit(channel)?;
        self.note_peak()?;

        let components =
            CairoComponents::new(&claim, &elements, &interaction_claim, &self.column_ids);
        let samples_all = self.params.include_all_preprocessed_columns;
        let stark = prove_ex(&tables::provers(&components), channel, scheme, samples_all)?;
        self.note_peak()?;
        let imbalance = lookup_sum(&claim, &elements, &interaction_claim);
        let proof = CairoProof {
            claim,
            interaction_pow,
            interaction_claim,
            extended_stark_proof: stark,
            channel_salt,
            preprocessed_trace_variant: preprocessed_trace,
        };
        Ok((proof, imbalance))
    }
}

pub(crate) fn commit_preprocessed<MC: CairoChannel>(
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

/// Verifies a new proof, and tells a false run from a fault of the machine. It is like
/// [`Verdict::of_own_proof`], but a rejection becomes its cause: [`ErrorKind::Unsatisfied`] if
/// the run makes a claim that no verifier accepts, and otherwise [`ErrorKind::Internal`].
pub fn self_check<MC: CairoChannel>(proof: &CairoProof<MC::H>) -> Result<Verdict> {
    let reason = match Verdict::of_own_proof::<MC>(proof) {
        Err(error) if error.kind == ErrorKind::Rejected => error,
        outcome => return outcome,
    };
    // The verifier judges the claim first, and then this nonce. So with a wrong nonce it gets as
    // far as that only if the claim is sound.
    let wrong_nonce = CairoProof { interaction_pow: !proof.interaction_pow, ..proof.clone() };
    Err(if Verdict::of_own_proof::<MC>(&wrong_nonce) == Err(rejection(ProofOfWork)) {
        Error::failed_self_check(reason)
    } else {
        Error::new(ErrorKind::Unsatisfied, format!("the run is not valid, so {reason}"))
    })
}

fn components_without_sums(
    claim: &CairoClaim,
    elements: &CommonLookupElements,
    column_ids: &[PreProcessedColumnId],
) -> Result<CairoComponents> {
    let zeros = tables::interaction_claim(claim, QM31::zero);
    catching(|| CairoComponents::new(claim, elements, &zeros, column_ids), explain_panic)
}

/// Fills a GPU's kernel cache for every table, so that no proof has to interpret any.
pub fn compile_kernels(device: &Device) -> Result<()> {
    // Short tables are never compiled, and all others share their kernels.
    const LOG_ROWS: u32 = 20;
    let mut column_ids = Vec::new();
    for id in Variant::ALL_VARIANTS.iter().flat_map(|all| all.to_preprocessed_trace().ids()) {
        if !column_ids.contains(&id) {
            column_ids.push(id);
        }
    }
    let claim = tables::claim_of_every_table(LOG_ROWS);
    let components = components_without_sums(&claim, &any_elements(), &column_ids)?;
    gyre_stwo::compile(device, &tables::provers(&components))
}
