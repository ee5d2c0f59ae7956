//! Plans a proof's memory from its shape, before any column is uploaded. The engine makes a dry run
//! of the proof under each strategy for using memory, and chooses the fastest that fits.

use std::sync::Arc;

use gyre_stwo_verifier::hashes::SupportedChannel;
use gyre_sys::{Handle, OnDevice, Result, check, ffi};

use super::channel::ffi_settings;
use super::component::{ComponentProver, Marshalled};
use super::scheme::CommitmentSchemeProver;
use super::tree::pointers_to;
use super::witness::{Bound, Witness};

/// What a scheme has yet to commit to and prove, for [`plan`](CommitmentSchemeProver::plan). End a
/// literal with `..Default::default()`, since members may be added.
#[derive(Clone, Copy, Default)]
pub struct ProofOutline<'a> {
    /// For each tree that will be made of evaluations, the log size of each of its columns.
    pub log_sizes: &'a [Vec<u32>],
    /// For each tree after those, the witness that it will be made of.
    pub witnesses: &'a [&'a Witness],
    /// Whether one more tree follows those, from `extend_logup` of all the components.
    pub extends_logup: bool,
    /// Their challenges and claimed sums may be any. Without components, the plan is for the trees
    /// and a proof that only samples them.
    pub components: &'a [&'a dyn ComponentProver],
    /// As for [`prove_ex`](super::prove_ex).
    pub include_all_preprocessed_columns: bool,
}

/// How the proofs of one outline use a device's memory. It keeps no tree alive.
#[derive(Clone, Debug)]
pub struct ProofPlan(pub(super) Arc<OnDevice<ffi::gyre_tree_plan>>);

impl ProofPlan {
    /// Whether everything stays on the device, which is the fastest tier.
    pub fn is_resident(&self) -> Result<bool> {
        let mut is_resident = false;
        // SAFETY: the device is locked.
        check(unsafe {
            ffi::gyre_tree_plan_is_resident(self.0.lock().as_ptr(), &raw mut is_resident)
        })?;
        Ok(is_resident)
    }

    pub(super) fn new<B, MC: SupportedChannel>(
        scheme: &CommitmentSchemeProver<'_, B, MC>,
        outline: &ProofOutline,
    ) -> Result<Self> {
        let _span = tracing::info_span!("plan").entered();
        let marshalled = Marshalled::all(outline.components)?;
        let components: Vec<_> = marshalled.iter().map(Marshalled::as_ffi).collect();
        let committed = pointers_to(&scheme.trees);
        let trees = Vec::from_iter(outline.log_sizes.iter().map(|log_sizes| {
            ffi::gyre_tree_outline { log_rows: log_sizes.as_ptr(), n_columns: log_sizes.len() }
        }));
        let bound = outline.witnesses.iter().map(|w| w.bind()).collect::<Result<Vec<_>>>()?;
        let witnesses = Vec::from_iter(bound.iter().map(Bound::as_ffi));
        let outline = ffi::gyre_proof_outline {
            struct_size: size_of::<ffi::gyre_proof_outline>(),
            committed: committed.as_ptr(),
            n_committed: committed.len(),
            trees: trees.as_ptr(),
            n_trees: trees.len(),
            components: components.as_ptr(),
            n_components: components.len(),
            adds_lookups: outline.extends_logup,
            samples_all_of_tree_0: outline.include_all_preprocessed_columns,
            witnesses: witnesses.as_ptr(),
            n_witnesses: witnesses.len(),
        };
        let (settings, locked) = (ffi_settings::<MC>(&scheme.config), scheme.device.lock());
        // SAFETY: the two functions belong together, the device is locked, and all that the outline
        // points to outlives the call.
        let handle = unsafe {
            Handle::create(ffi::gyre_tree_plan_free, |out| {
                ffi::gyre_plan_trees(locked.as_ptr(), &raw const settings, &raw const outline, out)
            })
        }?;
        Ok(Self(Arc::new(scheme.device.own(handle))))
    }
}
