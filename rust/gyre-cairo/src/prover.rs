//! Proves a Cairo run.

use cairo_air::cairo_components::CairoComponents;
use cairo_air::claims::{CairoInteractionClaim, lookup_sum};
use cairo_air::relations::CommonLookupElements;
use cairo_air::verifier::CairoVerificationError::ProofOfWork;
use cairo_air::verifier::INTERACTION_POW_BITS;
use gyre_stwo::{ComponentProver, Witness};
use num_traits::Zero;
use stwo::core::channel::Channel;
use stwo::core::fields::qm31::QM31;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::error::{catching, rejection, start_threads};
use crate::stark::{Setup, Stark, StarkProver, Statement};
use crate::tables::any_elements;
use crate::traces::explain_panic;
use crate::{
    CairoChannel, CairoProof, Device, Error, ErrorKind, ProverParameters, Result, Traces, Verdict,
    preprocessed, recursion, tables,
};

/// Proves any number of runs with one set of parameters, and one preprocessed commitment.
pub struct Prover<MC: CairoChannel> {
    params: ProverParameters,
    stark: StarkProver<MC>,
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
        let (variant, config) = (params.preprocessed_trace, params.pcs_config);
        let setup = Setup {
            config,
            salt: params.channel_salt,
            samples_all_preprocessed: params.include_all_preprocessed_columns,
            column_ids: variant.to_preprocessed_trace().ids(),
            preprocessed: preprocessed::witness(variant)?,
            root: preprocessed::known_root(variant, MC::CHANNEL_HASH, &config),
        };
        Ok(Self { params: *params, stark: StarkProver::new(device, setup), self_check: true })
    }

    /// By default `prove` verifies each proof, which catches a fault of the hardware. Turn that off
    /// where [`self_check`] follows, as on another thread.
    #[must_use]
    pub fn without_self_check(self) -> Self {
        Self { self_check: false, ..self }
    }

    /// The most memory that a rank has taken so far.
    pub fn peak_bytes(&self) -> usize {
        self.stark.peak_bytes
    }

    /// Commits to the preprocessed columns before any run is known, as while the first is still
    /// running. Where memory is tight it leaves that to the run's plan.
    pub fn preprocess_early(&mut self) -> Result<()> {
        self.stark.preprocess_early()
    }

    /// Plans the proof's memory, and commits to the preprocessed columns unless that is done. A run
    /// that cannot fit is refused here, with no trace written. [`prove`](Self::prove) does the
    /// same, so call this only to time the two apart.
    pub fn preprocess(&mut self, traces: &Traces) -> Result<()> {
        self.require_own_variant(traces)?;
        self.stark.set_up(traces).map(drop)
    }

    fn require_own_variant(&self, traces: &Traces) -> Result<()> {
        if traces.variant != self.params.preprocessed_trace {
            return Err(Error::invalid_input("the traces are for another preprocessed trace"));
        }
        Ok(())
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
        self.require_own_variant(traces)?;
        let Stark { interaction_pow, sums, proof, imbalance } = self.stark.prove(traces)?;
        let proof = CairoProof {
            claim: traces.claim.clone(),
            interaction_pow,
            interaction_claim: sums,
            extended_stark_proof: proof,
            channel_salt: self.params.channel_salt,
            preprocessed_trace_variant: traces.variant,
        };
        Ok((proof, imbalance))
    }
}

impl Statement for Traces {
    const INTERACTION_POW_BITS: u32 = INTERACTION_POW_BITS;
    type Challenges = CommonLookupElements;
    type Sums = CairoInteractionClaim;
    type Components = CairoComponents;

    fn witness(&self) -> &Witness {
        &self.witness
    }

    fn mix_claim<MC: CairoChannel>(&self, channel: &mut MC::C) {
        self.claim.mix_into::<MC>(channel);
    }

    fn draw(channel: &mut impl Channel) -> Self::Challenges {
        CommonLookupElements::draw(channel)
    }

    fn sums(&self, next_sum: impl FnMut() -> QM31) -> Self::Sums {
        tables::interaction_claim(&self.claim, next_sum)
    }

    fn mix_sums(sums: &Self::Sums, channel: &mut impl Channel) {
        sums.mix_into(channel);
    }

    fn components(
        &self,
        challenges: &Self::Challenges,
        sums: &Self::Sums,
        column_ids: &[PreProcessedColumnId],
    ) -> Result<CairoComponents> {
        catching(|| CairoComponents::new(&self.claim, challenges, sums, column_ids), explain_panic)
    }

    fn provers(components: &CairoComponents) -> Vec<&dyn ComponentProver> {
        tables::provers(components)
    }

    fn imbalance(&self, challenges: &Self::Challenges, sums: &Self::Sums) -> QM31 {
        lookup_sum(&self.claim, challenges, sums)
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
    let sums = tables::interaction_claim(&claim, QM31::zero);
    let (cairo, circuit) = (
        CairoComponents::new(&claim, &any_elements(), &sums, &column_ids),
        recursion::any_components(),
    );
    gyre_stwo::compile(device, &[tables::provers(&cairo), recursion::provers(&circuit)].concat())
}
