//! The base traces of a run, as a device will write them.

use cairo_air::claims::CairoClaim;
use gyre_stwo::Witness;
use stwo_cairo_adapter::ProverInput;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTraceVariant as Variant;

use crate::error::catching;
use crate::memory::invalid_run;
use crate::witness::Assembly;
use crate::{Error, ProverParameters, Result, public_data, tables};

/// One run's states and memory, with the programs that write its base traces from them. A
/// [`Prover`](crate::Prover) has its device run those, so the columns never lie on the host.
pub struct Traces {
    pub(crate) witness: Witness,
    pub(crate) claim: CairoClaim,
    pub(crate) variant: Variant,
    n_steps: usize,
}

impl Traces {
    /// Refuses a run that cannot be proved with these parameters. A step that reads outside the
    /// memory, or divides by zero, is refused when it is proved.
    pub fn write(input: ProverInput, params: &ProverParameters) -> Result<Self> {
        let variant = params.preprocessed_trace;
        require_columns_for_builtins(&input, variant)?;
        let n_steps = n_steps_of(&input);
        if n_steps == 0 {
            return Err(invalid_run("it has no steps"));
        }
        let assemble = || {
            let public_data = public_data::of(&input)?;
            let Assembly { witness, parts, .. } = Assembly::of(input, variant)?;
            Ok(Self { witness, claim: tables::claim(public_data, &parts), variant, n_steps })
        };
        catching(assemble, explain_panic)?
    }

    pub fn n_steps(&self) -> usize {
        self.n_steps
    }

    /// The cells of the base and the interaction traces.
    pub fn n_cells(&self) -> usize {
        self.claim.log_sizes().iter().flatten().map(|log_rows| 1 << log_rows).sum()
    }
}

pub fn n_steps_of(input: &ProverInput) -> usize {
    input.state_transitions.casm_states_by_opcode.counts().iter().map(|(_, count)| count).sum()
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
    let remedy = if builtin == "ec_op" {
        ", or have a bootloader simulate it (--bootloader simple)"
    } else {
        ""
    };
    Err(Error::invalid_input(format!(
        "the program uses the {builtin} builtin, which the preprocessed trace {lacking} lacks: \
         choose canonical{remedy}"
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
