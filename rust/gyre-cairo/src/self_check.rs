//! Verifies a new proof, and tells a false run from a fault of the machine.

use cairo_air::verifier::CairoVerificationError::ProofOfWork;

use crate::error::rejection;
use crate::{CairoChannel, CairoProof, Error, ErrorKind, Result, Verdict};

/// As [`Verdict::of_own_proof`], but a rejection becomes its cause: [`ErrorKind::Unsatisfied`] if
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
