//! What an engine keeps on its device. Upstream's types have no room for a handle, so provers are
//! found by the key's hash and commitments by their root, and one that is missing is made again.

use std::any::Any;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ptr;
use std::sync::{Arc, Weak};

use gyre_sys::{Bytes, Handle, OnDevice, Progress, c_text, check, ffi};
use openvm_stark_backend::SystemParams;
use openvm_stark_backend::codec::Decode;
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::proof::Proof;

use crate::shared::device_of_environment;
use crate::tables::{Table, read_key};
use crate::{
    Backend, Config, Device, Digest, Error, ErrorKind, F, GyreTranscript, Key, Result, Traces,
};

type View = ffi::gyre_trace_view;

/// Traces of other shapes, or under other parameters, can have the same root.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    root: Digest,
    shapes: Vec<(usize, usize)>,
    shaping: [usize; 4],
}

impl Identity {
    fn new(params: &SystemParams, root: Digest, traces: &[View]) -> Self {
        let shapes = traces.iter().map(|view| (view.n_rows, view.n_columns)).collect();
        let shaping = [params.l_skip, params.n_stack, params.log_blowup, params.k_whir()];
        Self { root, shapes, shaping }
    }
}

struct Kept {
    commitment: OnDevice<ffi::gyre_swirl_commitment>,
    /// The callers' data that it stands for. Once all are gone, the next call frees it. A proof must
    /// be among its owners, since another thread may drop its own at any time.
    owners: Vec<Weak<dyn Any + Send + Sync>>,
}

#[derive(Default)]
pub struct Session {
    /// The environment's, if none is given, opens at first use.
    device: Option<Device>,
    provers: HashMap<Digest, OnDevice<ffi::gyre_swirl_prover>>,
    commitments: HashMap<Identity, Kept>,
}

impl Session {
    pub fn on(device: Device) -> Self {
        Self { device: Some(device), ..Self::default() }
    }

    pub fn device<B: Backend>(&mut self) -> Result<Device> {
        let device = self.device.clone().map_or_else(device_of_environment::<B>, Ok)?;
        Ok(self.device.insert(device).clone())
    }

    /// The commitment has no owner yet, so it lasts only until the next commitment or proof.
    pub fn commit<B: Backend>(
        &mut self,
        params: &SystemParams,
        traces: &[&B::Matrix],
    ) -> Result<Digest> {
        self.free_unowned();
        let views = traces.iter().copied().map(B::view).collect::<Result<Vec<_>>>()?;
        self.add_commitment::<B>(params, &views)
    }

    pub fn prove<B: Backend>(
        &mut self,
        key: &Key<B>,
        traces: &Traces<B>,
        self_check: bool,
    ) -> Result<Bytes> {
        let mut tables = Table::all(key, traces)?;
        let prover = self.prover(key)?;
        self.attach_commitments(&key.params, &mut tables)?;
        self.free_unowned();
        let (views, device, progress) =
            (Table::views(&tables), self.device::<B>()?, Progress::new());
        let options =
            ffi::gyre_prove_options { skips_self_check: !self_check, ..options(&progress) };
        let _turn = device.lock();
        // SAFETY: the views point into `tables` and `self`, and the lock is held.
        unsafe {
            Bytes::create(|proof| {
                let report = ptr::null_mut();
                ffi::gyre_swirl_prove(prover, views.as_ptr(), views.len(), &options, proof, report)
            })
        }
    }

    /// Goes on from a transcript that has observed the statement, with the common traces' root.
    pub fn finish<B: Backend>(
        &mut self,
        key: &Key<B>,
        traces: &Traces<B>,
        root: Digest,
        transcript: &mut GyreTranscript,
    ) -> Result<Proof<Config>> {
        let mut tables = Table::all(key, traces)?;
        let prover = self.prover(key)?;
        self.attach_commitments(&key.params, &mut tables)?;
        let mut common: Vec<_> = tables.iter().filter_map(|table| table.common).collect();
        common.sort_by_key(|view| Reverse(view.n_rows));
        let common = self
            .commitment::<B>(&key.params, root, &common, "the common traces")?
            .commitment
            .lock()
            .as_ptr();

        let (views, device, progress) =
            (Table::views(&tables), self.device::<B>()?, Progress::new());
        let _turn = device.lock();
        // SAFETY: as in `prove`.
        let bytes = unsafe {
            Bytes::create(|proof| {
                let (tables, n_tables) = (views.as_ptr(), views.len());
                let (sponge, options) = (&mut transcript.0, &options(&progress));
                let report = ptr::null_mut();
                ffi::gyre_swirl_finish(
                    prover, tables, n_tables, common, sponge, options, proof, report,
                )
            })
        };
        self.free_unowned();
        decode(&bytes?)
    }

    fn free_unowned(&mut self) {
        self.commitments.retain(|_, kept| {
            kept.owners.retain(|owner| owner.strong_count() > 0);
            !kept.owners.is_empty()
        });
    }

    fn prover<B: Backend>(&mut self, key: &Key<B>) -> Result<*const ffi::gyre_swirl_prover> {
        let device = self.device::<B>()?;
        let prover = match self.provers.entry(key.vk_pre_hash) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let key = read_key(key)?;
                // SAFETY: the lock is held for the call, and the prover keeps what it needs.
                place.insert(device.own(unsafe {
                    Handle::create(ffi::gyre_swirl_prover_free, |prover| {
                        ffi::gyre_swirl_prover_new(device.lock().as_ptr(), key.as_ptr(), prover)
                    })
                }?))
            }
        };
        Ok(prover.lock().as_ptr())
    }

    fn attach_commitments<B: Backend>(
        &mut self,
        params: &SystemParams,
        tables: &mut [Table<B>],
    ) -> Result<()> {
        for table in tables.iter_mut().filter(|table| table.common.is_some()) {
            let what =
                format!("a preprocessed or cached trace of {}", table.name.to_string_lossy());
            for (part, (given, view)) in table.parts.iter_mut().zip(&table.committed) {
                let kept = self.commitment::<B>(params, given.commitment, &[*view], &what)?;
                let owner: Weak<dyn Any + Send + Sync> = Arc::<B::PcsData>::downgrade(&given.data);
                if !kept.owners.iter().any(|known| known.ptr_eq(&owner)) {
                    kept.owners.push(owner);
                }
                part.commitment = kept.commitment.lock().as_ptr();
            }
        }
        Ok(())
    }

    fn commitment<B: Backend>(
        &mut self,
        params: &SystemParams,
        root: Digest,
        traces: &[View],
        what: &str,
    ) -> Result<&mut Kept> {
        let identity = Identity::new(params, root, traces);
        if !self.commitments.contains_key(&identity) {
            let _filed_under = self.add_commitment::<B>(params, traces)?;
        }
        self.commitments.get_mut(&identity).ok_or_else(|| {
            Error::invalid_input(format!(
                "the commitment given for {what} is to other values, or under other parameters"
            ))
        })
    }

    fn add_commitment<B: Backend>(
        &mut self,
        params: &SystemParams,
        traces: &[View],
    ) -> Result<Digest> {
        let json = serde_json::to_string(params).map_err(|error| {
            Error::invalid_input(format!("cannot encode the parameters: {error}"))
        })?;
        let (json, device, progress) = (c_text(&json)?, self.device::<B>()?, Progress::new());
        let views: Vec<_> = traces.iter().map(ptr::from_ref).collect();
        let turn = device.lock();
        let mut root = ffi::gyre_digest::default();
        // SAFETY: the views' matrices are borrowed by the caller, and the lock is held.
        let commitment = unsafe {
            let made = Handle::create(ffi::gyre_swirl_commitment_free, |made| {
                let (views, n_views, options) = (views.as_ptr(), views.len(), &options(&progress));
                ffi::gyre_swirl_commit(turn.as_ptr(), json.as_ptr(), views, n_views, options, made)
            })?;
            check(ffi::gyre_swirl_commitment_root(made.as_ptr(), &mut root))?;
            device.own(made)
        };
        let root = root.words.map(F::from_u32);
        // One that is there already may be attached to a table, so it stays.
        let kept = Kept { commitment, owners: Vec::new() };
        self.commitments.entry(Identity::new(params, root, traces)).or_insert(kept);
        Ok(root)
    }
}

fn options(progress: &Progress) -> ffi::gyre_prove_options {
    let struct_size = size_of::<ffi::gyre_prove_options>();
    ffi::gyre_prove_options { struct_size, progress: progress.as_ffi(), ..Default::default() }
}

pub fn decode(bytes: &[u8]) -> Result<Proof<Config>> {
    Proof::decode_from_bytes(bytes).map_err(|error| {
        Error::new(ErrorKind::Internal, format!("OpenVM cannot decode the proof: {error}"))
    })
}
