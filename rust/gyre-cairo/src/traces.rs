//! Has upstream write the base traces of a run.

use std::sync::Arc;

use cairo_air::claims::CairoClaim;
use gyre_stwo::Evaluation;
use stwo_cairo_adapter::ProverInput;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;
use stwo_cairo_prover::witness::cairo::create_cairo_claim_generator;

use crate::error::{catching, start_threads};
use crate::{Error, ProverParameters, Result, builtins, preprocessed};

/// The base traces of one run, in the host's memory.
pub struct Traces {
    pub(crate) columns: Vec<Evaluation>,
    pub(crate) claim: CairoClaim,
    pub(crate) variant: Variant,
    n_steps: usize,
}

impl Traces {
    /// Refuses a run that cannot be proved with these parameters. Do not call it from a thread of
    /// rayon's.
    pub fn write(input: ProverInput, params: &ProverParameters) -> Result<Self> {
        let variant = params.preprocessed_trace;
        require_columns_for_builtins(&input, variant)?;
        start_threads()?;
        if input.builtin_segments.pedersen_builtin.is_some() {
            preprocessed::fill_pedersen_table(variant);
        }
        let counts = input.state_transitions.casm_states_by_opcode.counts();
        let n_steps = counts.iter().map(|(_, count)| count).sum();
        let write = || {
            let generator =
                create_cairo_claim_generator(input, Arc::new(variant.to_preprocessed_trace()));
            builtins::require_supported(&generator.public_data.public_memory.public_segments)
                .map_err(Error::invalid_input)?;
            let (columns, claim, _lookup_inputs) = generator.write_trace();
            Ok(Self { columns, claim, variant, n_steps })
        };
        catching(write, explain_panic)?
    }

    pub fn n_steps(&self) -> usize {
        self.n_steps
    }

    /// The cells of the base and the interaction traces.
    pub fn n_cells(&self) -> usize {
        self.claim.log_sizes().iter().flatten().map(|log_rows| 1 << log_rows).sum()
    }
}

fn require_columns_for_builtins(input: &ProverInput, variant: Variant) -> Result<()> {
    let used = &input.builtin_segments;
    let (builtin, lacking) = match variant {
        Variant::CanonicalWithoutPedersen if used.pedersen_builtin.is_some() => {
            ("pedersen", "canonical_without_pedersen")
        }
        Variant::CanonicalSmall if used.ec_op_builtin.is_some() => ("ec_op", "canonical_small"),
        _ => return Ok(()),
    };
    Err(Error::invalid_input(format!(
        "the program uses the {builtin} builtin, which the preprocessed trace {lacking} lacks: \
         choose canonical"
    )))
}

/// For upstream's panics on a run.
pub fn explain_panic(cause: &str) -> Error {
    Error::invalid_input(if cause.contains("seq_") {
        format!("the run is too long for its preprocessed trace: {cause}")
    } else {
        format!("stwo-cairo cannot prove this run: {cause}")
    })
}
