//! `SimdBackend`'s columns, as the engine reads them.

use gyre_sys::{Error, Result, ffi};
use rayon::prelude::*;
use stwo::core::fields::m31::M31;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::{CircleCoefficients, CircleEvaluation, PolyOps};

/// One column of a trace.
pub type Evaluation = CircleEvaluation<SimdBackend, M31, BitReversedOrder>;

/// Messages count the columns from `first_index`.
pub fn require_canonic_domains(columns: &[Evaluation], first_index: usize) -> Result<()> {
    for (index, column) in (first_index..).zip(columns) {
        let domain = column.domain;
        if domain != CanonicCoset::new(domain.log_size()).circle_domain()
            || column.values.length != domain.size()
        {
            let message = format!("column {index} does not fill a `CanonicCoset`'s circle domain");
            return Err(Error::invalid_input(message));
        }
    }
    Ok(())
}

/// The results borrow from the columns, which messages count from `first_index`.
pub fn views_of(columns: &[Evaluation], first_index: usize) -> Result<Vec<ffi::gyre_loose_column>> {
    require_canonic_domains(columns, first_index)?;
    let view = |column: &Evaluation| ffi::gyre_loose_column {
        data: column.values.as_slice().as_ptr().cast(),
        n_rows: column.values.length,
    };
    Ok(columns.iter().map(view).collect())
}

/// `SimdBackend` keeps coefficients in an order of its own, so it evaluates them.
pub fn evaluate(polys: &[CircleCoefficients<SimdBackend>]) -> Vec<Evaluation> {
    let domain = |log_size: u32| CanonicCoset::new(log_size.max(1)).circle_domain();
    let log_tallest = polys.iter().map(CircleCoefficients::log_size).max().unwrap_or(0);
    let twiddles = SimdBackend::precompute_twiddles(domain(log_tallest).half_coset);
    let evaluate = |poly: &CircleCoefficients<SimdBackend>| {
        poly.evaluate_with_twiddles(domain(poly.log_size()), &twiddles)
    };
    polys.par_iter().map(evaluate).collect()
}
