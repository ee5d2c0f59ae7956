//! OpenVM's keys and traces, as the C interface takes them.

use std::ffi::CString;
use std::path::Path;
use std::ptr;

use gyre_sys::{Handle, c_text, ffi};
use openvm_cpu_backend::CpuBackend;
use openvm_stark_backend::p3_field::PrimeField32;
use openvm_stark_backend::prover::CommittedTraceData;

use crate::{Backend, Config, Error, Key, Result, Traces};

type Host = CpuBackend<Config>;

/// Says which constraints and lookups the traces break, by AIR and row, without proving.
pub fn check(key: &Key<Host>, traces: &Traces<Host>) -> Result<()> {
    let (tables, key) = (Table::all(key, traces)?, read_key(key)?);
    let views = Table::views(&tables);
    // SAFETY: the views point into `tables`.
    gyre_sys::check(unsafe {
        ffi::gyre_swirl_check_tables(key.as_ptr(), views.as_ptr(), views.len())
    })
}

/// Makes a new folder for `gyre prove FOLDER/air.json FOLDER/traces --key FOLDER/key.bin`.
pub fn export(key: &Key<Host>, traces: &Traces<Host>, folder: impl AsRef<Path>) -> Result<()> {
    let folder = CString::new(folder.as_ref().as_os_str().as_encoded_bytes())
        .map_err(|_| Error::invalid_input("the folder's name has a zero byte"))?;
    let (tables, key) = (Table::all(key, traces)?, read_key(key)?);
    let views = Table::views(&tables);
    // SAFETY: the views point into `tables`.
    gyre_sys::check(unsafe {
        ffi::gyre_swirl_save_tables(key.as_ptr(), views.as_ptr(), views.len(), folder.as_ptr())
    })
}

pub(crate) fn read_key<B: Backend>(key: &Key<B>) -> Result<Handle<ffi::gyre_key>> {
    let bytes = postcard::to_allocvec(&key.get_vk::<Config>())
        .map_err(|error| Error::invalid_input(format!("cannot encode the key: {error}")))?;
    // SAFETY: the library copies the bytes.
    unsafe {
        Handle::create(ffi::gyre_key_free, |key| {
            ffi::gyre_key_from_bytes(bytes.as_ptr().cast(), bytes.len(), key)
        })
    }
}

/// One of a key's AIRs, with all that its `gyre_swirl_table` points to.
pub(crate) struct Table<'a, B: Backend> {
    pub name: CString,
    pub common: Option<ffi::gyre_trace_view>,
    /// The preprocessed trace and then the cached ones. `parts` points to their views.
    pub committed: Vec<(&'a CommittedTraceData<B>, ffi::gyre_trace_view)>,
    pub parts: Vec<ffi::gyre_swirl_part>,
    public_values: Vec<u32>,
}

impl<'a, B: Backend> Table<'a, B> {
    pub fn all(key: &'a Key<B>, traces: &'a Traces<B>) -> Result<Vec<Self>> {
        let mut by_air = vec![None; key.per_air.len()];
        for (air_id, trace) in &traces.per_trace {
            let fault = match by_air.get_mut(*air_id).map(|place| place.replace(trace)) {
                Some(None) => continue,
                Some(Some(_)) => "has two traces",
                None => "has a trace, but is not in the key",
            };
            return Err(Error::invalid_input(format!("AIR {air_id} {fault}")));
        }
        let mut tables = Vec::new();
        for (air_id, (air, trace)) in key.per_air.iter().zip(by_air).enumerate() {
            let view = |matrix| {
                B::view(matrix).map_err(|error| {
                    Error::invalid_input(format!("AIR {air_id}, {}: {error}", air.air_name))
                })
            };
            let cached = trace.into_iter().flat_map(|trace| &trace.cached_mains);
            let committed = air.preprocessed_data.iter().chain(cached);
            let committed: Vec<_> =
                committed.map(|part| Ok((part, view(&part.trace)?))).collect::<Result<_>>()?;
            let parts = committed
                .iter()
                .map(|(_, trace)| ffi::gyre_swirl_part { trace, commitment: ptr::null() });
            let public_values = trace.into_iter().flat_map(|trace| &trace.public_values);
            tables.push(Self {
                name: c_text(&air.air_name)?,
                common: trace.map(|trace| view(&trace.common_main)).transpose()?,
                parts: parts.collect(),
                committed,
                public_values: public_values.map(PrimeField32::as_canonical_u32).collect(),
            });
        }
        Ok(tables)
    }

    pub fn views(tables: &[Self]) -> Vec<ffi::gyre_swirl_table> {
        let view = |table: &Self| ffi::gyre_swirl_table {
            name: table.name.as_ptr(),
            common: table.common.as_ref().map_or(ptr::null(), ptr::from_ref),
            parts: table.parts.as_ptr(),
            n_parts: table.parts.len(),
            public_values: table.public_values.as_ptr(),
            n_public_values: table.public_values.len(),
        };
        tables.iter().map(view).collect()
    }
}
