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
use super::plan::ProofPlan;
use super::witness::Witness;

/// A committed tree. It stays on the device while any clone lives, and serves any number of proofs.
pub struct CommitmentTreeProver<B, MC: MerkleChannel> {
    handle: Arc<OnDevice<ffi::gyre_tree>>,
    pub(super) root: Digest<MC>,
    /// Of each column, before its extension.
    pub(super) log_sizes: Arc<[u32]>,
    backend: PhantomData<B>,
}

impl<B, MC: MerkleChannel> Clone for CommitmentTreeProver<B, MC> {
    fn clone(&self) -> Self {
        let (handle, log_sizes) = (Arc::clone(&self.handle), Arc::clone(&self.log_sizes));
        Self { handle, root: self.root, log_sizes, backend: PhantomData }
    }
}

impl<MC: SupportedChannel> CommitmentTreeProver<SimdBackend, MC> {
    /// Commits without a channel, for [`commit_tree`](super::CommitmentSchemeProver::commit_tree).
    /// Proofs that use it need this device, blowup and lifting size.
    pub fn new(columns: Vec<Evaluation>, config: PcsConfig, device: &Device) -> Result<Self> {
        let mut builder = Builder::new::<MC>(device, &config)?;
        builder.add_columns(&columns)?;
        builder.commit(device)
    }

    pub fn root(&self) -> Digest<MC> {
        self.root
    }

    pub(super) fn device(&self) -> &Device {
        self.handle.device()
    }
}

/// The pointers last as long as the trees, and are for use while the device is locked.
pub(super) fn pointers_to<B, MC: MerkleChannel>(
    trees: &[CommitmentTreeProver<B, MC>],
) -> Vec<*const ffi::gyre_tree> {
    trees.iter().map(|tree| tree.handle.lock().as_ptr().cast_const()).collect()
}

pub(super) struct Builder {
    handle: OnDevice<ffi::gyre_tree_builder>,
    log_sizes: Vec<u32>,
}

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
        Ok(Self { handle: device.own(handle), log_sizes: Vec::new() })
    }

    pub fn n_columns(&self) -> usize {
        self.log_sizes.len()
    }

    /// The plan must be for the builder's device.
    pub fn follow(&mut self, plan: &ProofPlan) -> Result<()> {
        let (builder, plan) = (self.handle.lock(), plan.0.lock());
        // SAFETY: the device is locked.
        check(unsafe { ffi::gyre_tree_builder_follow(builder.as_ptr(), plan.as_ptr()) })
    }

    pub fn expect(&mut self, n_cells: usize) -> Result<()> {
        // SAFETY: the device is locked.
        check(unsafe { ffi::gyre_tree_builder_expect(self.handle.lock().as_ptr(), n_cells) })
    }

    pub fn add_columns(&mut self, columns: &[Evaluation]) -> Result<()> {
        let views = views_of(columns, self.n_columns())?;
        self.log_sizes.extend(columns.iter().map(|column| column.domain.log_size()));
        let progress = Progress::new();
        // SAFETY: the device is locked, and the columns are not needed after the call.
        check(unsafe {
            ffi::gyre_tree_builder_add_loose_columns(
                self.handle.lock().as_ptr(),
                views.as_ptr(),
                views.len(),
                &progress.as_ffi(),
            )
        })
    }

    pub fn add_witness(&mut self, witness: &Witness) -> Result<()> {
        self.log_sizes.extend(witness.log_sizes());
        let (bound, progress) = (witness.bind()?, Progress::new());
        let builder = self.handle.lock();
        // SAFETY: the device is locked, and the witness is not needed after the call.
        check(unsafe {
            ffi::gyre_tree_builder_add_witness(
                builder.as_ptr(),
                &bound.as_ffi(),
                &progress.as_ffi(),
            )
        })
    }

    /// `trees` are the proof's earlier ones, which the lookups read.
    pub fn add_lookups<MC: MerkleChannel>(
        &mut self,
        trees: &[CommitmentTreeProver<SimdBackend, MC>],
        components: &[&dyn ComponentProver],
    ) -> Result<Vec<QM31>> {
        let marshalled = Marshalled::all(components)?;
        for Marshalled { captured, .. } in
            marshalled.iter().filter(|m| !m.captured.batches.is_empty())
        {
            let first = captured.columns[captured.first_logup_column].index;
            let n_columns = self.n_columns();
            if (trees.len(), n_columns) != (INTERACTION_TRACE_IDX, first) {
                return Err(Error::invalid_input(format!(
                    "the LogUp columns of {} begin at column {first} of tree \
                     {INTERACTION_TRACE_IDX}, but the builder is at column {n_columns} of tree {}",
                    captured.name,
                    trees.len()
                )));
            }
            self.log_sizes.resize(n_columns + 4 * captured.batches.len(), captured.log_rows);
        }
        let components: Vec<_> = marshalled.iter().map(Marshalled::as_ffi).collect();
        let mut sums = vec![ffi::gyre_qm31::default(); components.len()];
        let (trees, progress) = (pointers_to(trees), Progress::new());
        // SAFETY: the device is locked, and there is room for each component's sum.
        check(unsafe {
            ffi::gyre_tree_builder_add_lookups(
                self.handle.lock().as_ptr(),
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
        let (builder, progress) = (self.handle.lock(), Progress::new());
        // SAFETY: the two functions belong together, and the device is locked.
        let tree = unsafe {
            Handle::create(ffi::gyre_tree_free, |out| {
                ffi::gyre_tree_builder_commit(builder.as_ptr(), &progress.as_ffi(), out)
            })
        }?;
        // SAFETY: the tree is alive.
        let root = read_digest::<MC>(|root| unsafe { ffi::gyre_tree_root(tree.as_ptr(), root) })?;
        let (handle, log_sizes) = (Arc::new(device.own(tree)), self.log_sizes.as_slice().into());
        Ok(CommitmentTreeProver { handle, root, log_sizes, backend: PhantomData })
    }
}
