//! The circuit that verifies a Cairo proof: its gates, and one run of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use cairo_vm::Felt252;
use circuit_cairo_verifier::all_components::all_components;
use circuit_cairo_verifier::verify::{
    CairoVerifierConfig, build_fixed_cairo_circuit, prepare_cairo_proof_for_circuit_verifier,
};
use circuit_common::finalize::{add_zk_blinding, finalize_context};
use circuit_prover::circuit_air::circuit_components::CircuitComponents;
use circuit_verifier::circuit_claim::{
    CircuitClaim, CircuitInteractionClaim, CircuitInteractionElements, lookup_sum,
};
use circuit_verifier::statement::INTERACTION_POW_BITS;
use circuits::context::{FinalizedContext, U_VAR_IDX};
use circuits::ivalue::NoValue;
use gyre_stwo::{ComponentProver, Witness};
use privacy_circuit_verify::consts::{
    CAIRO_TRACE_LOG_SIZE, CIRCUIT_FRI_CONFIG, PRIVACY_CIRCUIT_PREPROCESSED_IDS,
    PRIVACY_TRANSACTION_COMPONENTS,
};
use privacy_circuit_verify::{
    compute_privacy_bootloader_output, get_cairo_preprocessed_circuit, get_cairo_verifier_config,
};
use stwo::core::channel::{Blake2sChannel, Channel};
use stwo::core::fields::qm31::QM31;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sM31MerkleHasher;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use super::witness;
use crate::error::catching;
use crate::stark::Statement;
use crate::witness::words_of;
use crate::{CairoChannel, CairoProof, Error, ErrorKind, Result, Traces};

/// What is the same in every run of the circuit.
pub struct Fixed {
    config: CairoVerifierConfig,
    /// The preprocessed columns, by their ids.
    pub columns: HashMap<String, Arc<[u32]>>,
    /// The arithmetic table's rows from this one on move values, two rows for each.
    pub first_permutation_row: usize,
    n_outputs: usize,
}

fn fault(cause: &str) -> Error {
    Error::new(ErrorKind::Internal, format!("the circuit cannot be built: {cause}"))
}

pub fn fixed() -> Result<&'static Fixed> {
    static FIXED: Mutex<Option<&Fixed>> = Mutex::new(None);
    // A failure is not kept, since memory may be free again for the next job.
    match &mut *FIXED.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(fixed) => Ok(fixed),
        none => Ok(none.insert(Box::leak(Box::new(catching(build, fault)??)))),
    }
}

fn build() -> Result<Fixed> {
    let config = get_cairo_verifier_config().map_err(|error| fault(&error.to_string()))?;
    let circuit = get_cairo_preprocessed_circuit(&config);
    let column = |id: PreProcessedColumnId| {
        let cells = circuit.preprocessed_trace.get_column(&id).iter().map(|&cell| cell as u32);
        (id.id.clone(), cells.collect())
    };
    let columns = column_ids().into_iter().map(column).collect();
    let (first_permutation_row, n_outputs) = (circuit.first_permutation_row, circuit.n_outputs);
    Ok(Fixed { config, columns, first_permutation_row, n_outputs })
}

/// Lays out the circuit's gates, which takes a core about a second, once in a process. Call it on
/// a thread of its own, or else the first recursive proof does it.
pub fn prepare_recursion() -> Result<()> {
    fixed().map(drop)
}

pub fn column_ids() -> Vec<PreProcessedColumnId> {
    PRIVACY_CIRCUIT_PREPROCESSED_IDS.map(|id| PreProcessedColumnId { id: id.into() }).into()
}

impl Traces {
    /// Refuses a run whose proof the recursion's circuit could not verify.
    pub fn require_recursive_proof(&self) -> Result<()> {
        let claim = self.claim.flatten_claim();
        let tables = all_components::<NoValue>().into_keys().zip(claim.component_enable_bits);
        let mut log_sizes = claim.component_log_sizes.into_iter();
        for (table, is_used) in tables {
            let log_rows = is_used.then(|| log_sizes.next()).flatten().unwrap_or(0);
            let cause = match (is_used, PRIVACY_TRANSACTION_COMPONENTS.contains(&table)) {
                (true, false) => format!("the circuit lacks its table {table}"),
                // The bootloader uses all the others itself.
                (false, true) => format!(
                    "the circuit needs it to use both the pedersen and the poseidon builtin, and it has no table {table}"
                ),
                _ if log_rows > CAIRO_TRACE_LOG_SIZE => format!(
                    "its table {table} has 2^{log_rows} rows, and the circuit allows 2^{CAIRO_TRACE_LOG_SIZE}"
                ),
                _ => continue,
            };
            return Err(Error::invalid_input(format!("the run has no recursive proof: {cause}")));
        }
        Ok(())
    }
}

/// The values of the circuit's wires as it verifies one Cairo proof.
pub struct Wires {
    witness: Witness,
    pub(super) claim: CircuitClaim,
}

struct Values(FinalizedContext<QM31>);

impl AsRef<[u32]> for Values {
    fn as_ref(&self) -> &[u32] {
        words_of(self.0.values())
    }
}

impl Wires {
    /// The proof has [`RECURSION_PARAMS`](crate::RECURSION_PARAMS), and its run gave this
    /// `output_preimage`. It takes one core, and no device.
    pub fn of(
        proof: &CairoProof<Blake2sM31MerkleHasher>,
        output_preimage: &[Felt252],
    ) -> Result<Self> {
        let fixed = fixed()?;
        let unfit = |cause: &str| {
            Error::invalid_input(format!("the circuit cannot take the proof: {cause}"))
        };
        let context = catching(|| run(&fixed.config, proof, output_preimage), unfit)?;
        let output_values = context.values()[U_VAR_IDX + 1..][..fixed.n_outputs].to_vec();
        Ok(Self {
            witness: witness::base(fixed, Values(context))?,
            claim: CircuitClaim { output_values },
        })
    }
}

fn run(
    config: &CairoVerifierConfig,
    proof: &CairoProof<Blake2sM31MerkleHasher>,
    output_preimage: &[Felt252],
) -> FinalizedContext<QM31> {
    let claim = proof.claim.flatten_claim();
    let (values, public_data) = prepare_cairo_proof_for_circuit_verifier(
        proof,
        &config.proof_config,
        &claim.component_enable_bits,
    );
    let public_words = [public_data.pack_into_u32s().0, claim.component_log_sizes].concat();
    let output = compute_privacy_bootloader_output(output_preimage);
    let mut context = build_fixed_cairo_circuit(config, values, public_words, vec![output]);
    // Upstream's seed is the root of the run's base trace, which the recursive proof does not hold.
    let seed = proof.extended_stark_proof.proof.commitments[1].0;
    add_zk_blinding(&mut context, seed, CIRCUIT_FRI_CONFIG.n_queries);
    finalize_context(&mut context);
    context
}

/// In the order of their columns.
pub fn provers(all: &CircuitComponents) -> Vec<&dyn ComponentProver> {
    vec![
        &all.eq,
        &all.qm31_ops,
        &all.triple_xor,
        &all.m_31_to_u_32,
        &all.blake_g_gate,
        &all.verify_bitwise_xor_8,
        &all.verify_bitwise_xor_12,
        &all.verify_bitwise_xor_4,
        &all.verify_bitwise_xor_7,
        &all.verify_bitwise_xor_9,
        &all.range_check_16,
    ]
}

/// For compiling their constraints.
pub fn any_components() -> CircuitComponents {
    let challenges = CircuitInteractionElements::draw(&mut Blake2sChannel::default());
    let sums = CircuitInteractionClaim { claimed_sums: Default::default() };
    CircuitComponents::new(&challenges, &sums, &witness::log_heights(), &column_ids())
}

impl Statement for Wires {
    const INTERACTION_POW_BITS: u32 = INTERACTION_POW_BITS;
    type Challenges = CircuitInteractionElements;
    type Sums = CircuitInteractionClaim;
    type Components = CircuitComponents;

    fn witness(&self) -> &Witness {
        &self.witness
    }

    fn mix_claim<MC: CairoChannel>(&self, channel: &mut MC::C) {
        self.claim.mix_into(channel);
    }

    fn draw(channel: &mut impl Channel) -> Self::Challenges {
        CircuitInteractionElements::draw(channel)
    }

    fn sums(&self, mut next_sum: impl FnMut() -> QM31) -> Self::Sums {
        CircuitInteractionClaim { claimed_sums: std::array::from_fn(|_| next_sum()) }
    }

    fn mix_sums(sums: &Self::Sums, channel: &mut impl Channel) {
        sums.mix_into(channel);
    }

    fn components(
        &self,
        challenges: &Self::Challenges,
        sums: &Self::Sums,
        column_ids: &[PreProcessedColumnId],
    ) -> Result<CircuitComponents> {
        Ok(CircuitComponents::new(challenges, sums, &witness::log_heights(), column_ids))
    }

    fn provers(components: &CircuitComponents) -> Vec<&dyn ComponentProver> {
        provers(components)
    }

    fn imbalance(&self, challenges: &Self::Challenges, sums: &Self::Sums) -> QM31 {
        lookup_sum(&self.claim, sums, challenges)
    }
}
