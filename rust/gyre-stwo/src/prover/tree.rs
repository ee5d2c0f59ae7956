//! The engine's trees and their builder.

use std::marker::PhantomData;
use std::sync::Arc;

use gyre_stwo_verifier::hashes::{Digest, SupportedChannel};
use gyre_sys::{Device, Error, Handle, OnDevice, Progress, Result, check, ffi};
use stwo::core::channel::MerkleChannel;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;
use stwo::prover::backend::simd::SimdBackend;
use stwo_constraint_framework::INTERACTION_TRACE_IDX;

use super::channel::{ffi_settings, read_digest};
use super::columns::{Evaluation, views_of};
use super::component::{ComponentProver, Marshalled};

/// A committed tree. It stays on the device while any clone lives, and serves any number of proofs.
pub struct CommitmentTreeProver<B, MC: MerkleChannel> {
    handle: Arc<OnDevice<ffi::gyre_tree>>,
    root: Digest<MC>,
    backend: PhantomData<B>,
}

impl<B, MC: MerkleChannel> Clone for CommitmentTreeProver<B, MC> {
    fn clone(&self) -> Self {
        Self { handle: Arc::clone(&self.handle), root: self.root, backend: PhantomData }
    }
}

impl<MC: SupportedChannel> CommitmentTreeProver<SimdBackend, MC> {
    /// Commits without a channel, for [`commit_tree`](super::CommitmentSchemeProver::commit_tree).
    /// Proofs that use it need this device, blowup and lifting size.
    pub fn new(columns: Vec<Evaluation>, config: PcsConfig, device: &Device) -> Result<Self> {
        let mut builder = Builder::new::<MC>(device, &config)?;
        builder.add_columns(&columns, 0)?;
        builder.commit(device)
    }

    pub fn root(&self) -> Digest<MC> {
        self.root
    }

    pub(super) fn lies_on(&self, device: &Device) -> bool {
        // One lock at a time, or two threads could wait for each other.
        let own = self.handle.device().lock().as_ptr();
        own == device.lock().as_ptr()
    }
}

/// They last as long as the trees, and are for use while the device is locked.
pub(super) fn pointers_to<B, MC: MerkleChannel>(
    trees: &[CommitmentTreeProver<B, MC>],
) -> Vec<*const ffi::gyre_tree> {
    trees.iter().map(|tree| tree.handle.lock().as_ptr().cast_const()).collect()
}

pub(super) struct Builder(OnDevice<ffi::gyre_tree_builder>);

impl Builder {
    pub fn new<MC: SupportedChannel>(device: &Device, config: &PcsConfig) -> Result<Self> {
        let settings = ffi_settings::<MC>(config);
        let locked = device.lock();
        // SAFETY: the two functions belong together, and the device is locked.
        let handle = unsafe {
            Handle::create(ffi::gyre_tree_builder_free, |out| {
                ffi::gyre_tree_builder_new(locked.as_ptr(), &raw const settings, out)
            })
        }?;
        Ok(Self(device.own(handle)))
    }

    pub fn expect(&mut self, n_cells: usize) -> Result<()> {
        // SAFETY: the device is locked.
        check(unsafe { ffi::gyre_tree_builder_expect(self.0.lock().as_ptr(), n_cells) })
    }

    /// The tree has `n_columns` so far.
    pub fn add_columns(&mut self, columns: &[Evaluation], n_columns: usize) -> Result<()> {
        let views = views_of(columns, n_columns)?;
        let progress = Progress::new();
        // SAFETY: the device is locked, and the columns are not needed after the call.
        check(unsafe {
            ffi::gyre_tree_builder_add_loose_columns(
                self.0.lock().as_ptr(),
                views.as_ptr(),
                views.len(),
                &progress.as_ffi(),
            )
        })
    }

    /// The tree comes after `trees` and has `n_columns` so far, to which this adds.
    pub fn add_lookups<MC: MerkleChannel>(
        &mut self,
        trees: &[CommitmentTreeProver<SimdBackend, MC>],
        components: &[&dyn ComponentProver],
        n_columns: &mut usize,
    ) -> Result<Vec<QM31>> {
        let marshalled = Marshalled::all(components)?;
        for Marshalled { captured, .. } in
            marshalled.iter().filter(|m| !m.captured.batches.is_empty())
        {
            let first = captured.columns[captured.first_logup_column].index;
            if (trees.len(), *n_columns) != (INTERACTION_TRACE_IDX, first) {
                return Err(Error::invalid_input(format!(
                    "the LogUp columns of {} begin at column {first} of tree \
                     {INTERACTION_TRACE_IDX}, but the builder is at column {n_columns} of tree {}",
                    captured.name,
                    trees.len()
                )));
            }
            *n_columns += 4 * captured.batches.len();
        }
        let components: Vec<_> = marshalled.iter().map(Marshalled::as_ffi).collect();
        let mut sums = vec![ffi::gyre_qm31::default(); components.len()];
        let (trees, progress) = (pointers_to(trees), Progress::new());
        // SAFETY: the device is locked, and there is room for each component's sum.
        check(unsafe {
            ffi::gyre_tree_builder_add_lookups(
                self.0.lock().as_ptr(),
                trees.as_ptr(),
                trees.len(),
                components.as_ptr(),
                components.len(),
                &progress.as_ffi(),
                sums.as_mut_ptr(),
            )
        })?;
        Ok(sums.iter().map(|sum| QM31::from_m31_array(sum.coordinates.map(Into::into))).collect())
    }

    pub fn commit<MC: SupportedChannel>(
        self,
        device: &Device,
    ) -> Result<CommitmentTreeProver<SimdBackend, MC>> {
        let (builder, progress) = (self.0.lock(), Progress::new());
        // SAFETY: the two functions belong together, and the device is locked.
        let tree = unsafe {
            Handle::create(ffi::gyre_tree_free, |out| {
                ffi::gyre_tree_builder_commit(builder.as_ptr(), &progress.as_ffi(), out)
            })
        }?;
        // SAFETY: the tree is alive.
        let root = read_digest::<MC>(|root| unsafe { ffi::gyre_tree_root(tree.as_ptr(), root) })?;
        Ok(CommitmentTreeProver { handle: Arc::new(device.own(tree)), root, backend: PhantomData })
    }
}
