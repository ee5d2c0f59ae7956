//! Proves a run: stwo-cairo's transcript, over trees that Gyre's engine commits to.

use cairo_air::cairo_components::CairoComponents;
use cairo_air::claims::{CairoClaim, lookup_sum};
use cairo_air::relations::CommonLookupElements;
use cairo_air::verifier::CairoVerificationError::ProofOfWork;
use cairo_air::verifier::INTERACTION_POW_BITS;
use gyre_stwo::{
    CommitmentSchemeProver, CommitmentTreeProver, Evaluation, ProofOutline, ProofPlan, grind,
    prove_ex,
};
use num_traits::Zero;
use stwo::core::channel::Channel;
use stwo::core::fields::qm31::QM31;
use stwo::prover::backend::simd::SimdBackend;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::error::{catching, rejection, start_threads};
use crate::tables::any_elements;
use crate::traces::explain_panic;
use crate::{
    CairoChannel, CairoProof, Device, Error, ErrorKind, ProverParameters, Result, Traces, Verdict,
    preprocessed, tables,
};

type Tree<MC> = CommitmentTreeProver<SimdBackend, MC>;

/// Which tables a run has, and their log heights. A proof's memory depends on nothing else of it.
type Shape = (Vec<bool>, Vec<u32>);

/// Proves any number of runs with one set of parameters, and one preprocessed commitment.
pub struct Prover<MC: CairoChannel> {
    device: Device,
    params: ProverParameters,
    column_ids: Vec<PreProcessedColumnId>,
    /// The preprocessed columns wait here for the first run, whose plan says how to store their
    /// tree.
    columns: Vec<Evaluation>,
    tree: Option<Tree<MC>>,
    /// The latest run's, which serves later runs of its shape.
    plan: Option<(Shape, ProofPlan)>,
    peak_bytes: usize,
    self_check: bool,
}

impl<MC: CairoChannel> Prover<MC> {
    /// Generates the preprocessed columns, which takes seconds. Do not call it from a thread of
    /// rayon's.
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
            columns: preprocessed::columns(params.preprocessed_trace),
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

    /// Plans the proof's memory, and commits to the preprocessed columns unless that is done. A run
    /// that cannot fit is refused here, before any upload. [`prove`](Self::prove) does the same, so
    /// call this only to time the two apart.
    pub fn preprocess(&mut self, traces: &Traces) -> Result<()> {
        self.set_up(traces).map(drop)
    }

    fn set_up(&mut self, traces: &Traces) -> Result<(ProofPlan, Tree<MC>)> {
        if traces.variant != self.params.preprocessed_trace {
            return Err(Error::invalid_input("the traces are for another preprocessed trace"));
        }
        let plan = self.plan_for(&traces.claim)?;
        let tree = self.tree.clone().map_or_else(|| self.commit_preprocessed(&plan), Ok)?;
        Ok((plan, tree))
    }

    fn plan_for(&mut self, claim: &CairoClaim) -> Result<ProofPlan> {
        let flat = claim.flatten_claim();
        let shape = (flat.component_enable_bits, flat.component_log_sizes);
        if let Some((_, plan)) = self.plan.as_ref().filter(|(planned, _)| *planned == shape) {
            return Ok(plan.clone());
        }
        let plan = match self.make_plan(claim) {
            // The tree was stored to suit a smaller run, and a new one may take less memory.
            Err(error) if error.kind == ErrorKind::OutOfMemory && self.tree.is_some() => {
                (self.tree, self.plan) = (None, None);
                self.make_plan(claim)
            }
            outcome => outcome,
        }?;
        self.plan = Some((shape, plan.clone()));
        Ok(plan)
    }

    fn make_plan(&self, claim: &CairoClaim) -> Result<ProofPlan> {
        let mut scheme = CommitmentSchemeProver::new(self.params.pcs_config, &self.device);
        let mut log_sizes = Vec::new();
        match &self.tree {
            Some(tree) => scheme.commit_tree(tree, &mut MC::C::default()),
            None => {
                log_sizes.push(self.params.preprocessed_trace.to_preprocessed_trace().log_sizes())
            }
        }
        // A claim lists the base tree first, and leaves out the preprocessed one.
        log_sizes.push(claim.log_sizes().swap_remove(0));
        let components = components_without_sums(claim, &any_elements(), &self.column_ids)?;
        scheme.plan(&ProofOutline {
            log_sizes: &log_sizes,
            extends_logup: true,
            components: &tables::provers(&components),
            include_all_preprocessed_columns: self.params.include_all_preprocessed_columns,
        })
    }

    fn commit_preprocessed(&mut self, plan: &ProofPlan) -> Result<Tree<MC>> {
        // The columns take gigabytes, so after a tree's release they are generated again.
        if self.columns.is_empty() {
            self.columns = preprocessed::columns(self.params.preprocessed_trace);
        }
        let device = self.device.clone();
        let mut scheme = CommitmentSchemeProver::new(self.params.pcs_config, &device);
        scheme.follow(plan);
        let mut builder = scheme.tree_builder();
        builder.extend_evals_ref(&self.columns);
        self.note_peak()?;
        builder.commit(&mut MC::C::default())?;
        self.note_peak()?;
        self.columns = Vec::new();
        Ok(self.tree.insert(scheme.trees()[0].clone()).clone())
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
        builder.extend_evals_ref(&traces.columns);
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
