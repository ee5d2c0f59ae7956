//! stwo-cairo's transcript, over Gyre's trees.

use cairo_air::cairo_components::CairoComponents;
use cairo_air::claims::{CairoClaim, lookup_sum};
use cairo_air::relations::CommonLookupElements;
use cairo_air::verifier::INTERACTION_POW_BITS;
use gyre_stwo::{CommitmentSchemeProver, CommitmentTreeProver, Evaluation, grind, prove_ex};
use num_traits::Zero;
use stwo::core::channel::{Blake2sChannel, Channel};
use stwo::core::fields::qm31::QM31;
use stwo::prover::backend::simd::SimdBackend;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::error::{catching, start_threads};
use crate::traces::explain_panic;
use crate::{
    CairoChannel, CairoProof, Device, Error, ErrorKind, ProverParameters, Result, Traces,
    preprocessed, self_check, tables,
};

/// Proves any number of runs with one set of parameters, and one preprocessed commitment.
pub struct Prover<MC: CairoChannel> {
    device: Device,
    params: ProverParameters,
    column_ids: Vec<PreProcessedColumnId>,
    /// They wait for the first traces, which say how much memory their tree may take.
    columns: Vec<Evaluation>,
    tree: Option<CommitmentTreeProver<SimdBackend, MC>>,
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
            peak_bytes: 0,
            self_check: true,
        })
    }

    /// By default `prove` verifies each proof, which catches a fault of the hardware. Turn that off
    /// where [`self_check`](crate::self_check) follows, as on another thread.
    #[must_use]
    pub fn without_self_check(self) -> Self {
        Self { self_check: false, ..self }
    }

    /// The most memory that a rank has taken so far.
    pub fn peak_bytes(&self) -> usize {
        self.peak_bytes
    }

    fn note_peak(&mut self) -> Result<()> {
        self.peak_bytes = self.peak_bytes.max(self.device.memory_stats()?.peak_bytes);
        Ok(())
    }

    /// Commits to the preprocessed columns unless that is done, leaving room for a proof of
    /// `n_cells`. [`prove`](Self::prove) calls it.
    pub fn preprocess(&mut self, n_cells: usize) -> Result<CommitmentTreeProver<SimdBackend, MC>> {
        if let Some(tree) = &self.tree {
            return Ok(tree.clone());
        }
        let device = self.device.clone();
        let mut scheme = CommitmentSchemeProver::new(self.params.pcs_config, &device);
        let mut builder = scheme.tree_builder();
        builder.expect_cells(n_cells + self.params.preprocessed_trace.n_trace_cells() as usize);
        builder.extend_evals_ref(&self.columns);
        self.note_peak()?;
        builder.commit(&mut MC::C::default())?;
        self.note_peak()?;
        self.columns = Vec::new();
        Ok(self.tree.insert(scheme.trees()[0].clone()).clone())
    }

    /// The proof has been verified, unless the prover is `without_self_check`.
    pub fn prove(&mut self, traces: &Traces) -> Result<CairoProof<MC::H>> {
        let (proof, imbalance) = self.prove_with_imbalance(traces)?;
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
        if traces.variant != preprocessed_trace {
            return Err(Error::invalid_input("the traces are for another preprocessed trace"));
        }
        let n_cells = traces.n_cells();
        let n_base_cells: usize = traces.columns.iter().map(|column| column.domain.size()).sum();
        let (device, claim) = (self.device.clone(), traces.claim.clone());
        let channel = &mut MC::C::default();
        // Cairo's verifier checks all that the scheme's would, and the claim too.
        let mut scheme = CommitmentSchemeProver::new(pcs_config, &device).without_self_check();
        channel.mix_felts(&[channel_salt.into()]);
        pcs_config.mix_into(channel);
        scheme.commit_tree(&self.preprocess(n_cells)?, channel);

        claim.mix_into::<MC>(channel);
        let mut builder = scheme.tree_builder();
        builder.expect_cells(n_cells);
        builder.extend_evals_ref(&traces.columns);
        self.note_peak()?;
        builder.commit(channel)?;
        self.note_peak()?;

        let interaction_pow = grind::<MC>(&device, channel, INTERACTION_POW_BITS)?;
        channel.mix_u64(interaction_pow);
        let elements = CommonLookupElements::draw(channel);
        let mut builder = scheme.tree_builder();
        builder.expect_cells(n_cells - n_base_cells);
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
    let elements = CommonLookupElements::draw(&mut Blake2sChannel::default());
    let claim = tables::claim_of_every_table(LOG_ROWS);
    let components = components_without_sums(&claim, &elements, &column_ids)?;
    gyre_stwo::compile(device, &tables::provers(&components))
}
