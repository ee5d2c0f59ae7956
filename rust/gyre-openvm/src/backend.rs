//! Where an engine's traces are written: by upstream's code for the host, or by its code for a GPU.

use gyre_sys::ffi;
use openvm_stark_backend::SystemParams;
use openvm_stark_backend::memory_metering::ProvingMemoryConfig;
use openvm_stark_backend::prover::{DeviceDataTransporter, ProverBackend};
use openvm_stark_sdk::config::baby_bear_poseidon2::EF;

use crate::{Config, DeviceOptions, Digest, F, Result};

/// One of upstream's backends, whose matrices Gyre can read where they lie. Only this crate
/// implements it.
pub trait Backend:
    ProverBackend<Val = F, Challenge = EF, Commitment = Digest, PcsData: 'static> + Sized
{
    /// Upstream's device for this backend. It makes the backend's keys and matrices.
    type Upstream: DeviceDataTransporter<Config, Self> + Clone;
    type Context: Clone + Send + Sync;

    #[doc(hidden)]
    fn create() -> Self;
    #[doc(hidden)]
    fn upstream(params: &SystemParams) -> Self::Upstream;
    #[doc(hidden)]
    fn context(upstream: &Self::Upstream) -> &Self::Context;
    /// That of upstream's engine, since it decides where the zkVM cuts its segments.
    #[doc(hidden)]
    fn memory_config(upstream: &Self::Upstream, config: &Config) -> ProvingMemoryConfig;
    #[doc(hidden)]
    fn view(matrix: &Self::Matrix) -> Result<ffi::gyre_trace_view>;
    /// Returns once all traces that were begun on that device are written.
    #[doc(hidden)]
    fn await_traces(upstream: &Self::Upstream) -> Result<()>;
    /// `by_gyre` commits on Gyre's device, and gives the root.
    #[doc(hidden)]
    fn commit(
        upstream: &Self::Upstream,
        traces: &[&Self::Matrix],
        by_gyre: impl FnOnce() -> Result<Digest>,
    ) -> Result<(Digest, Self::PcsData)>;
    #[doc(hidden)]
    fn root_of(data: &Self::PcsData) -> Result<Digest>;
    /// Gyre's part of what the environment allows.
    #[doc(hidden)]
    fn share_of(whole: DeviceOptions) -> Result<DeviceOptions>;
}

/// Plonky3's element is one word below the modulus, in the Montgomery form that Gyre has too.
pub(crate) fn view_of(data: *const F, n_rows: usize, n_columns: usize) -> ffi::gyre_trace_view {
    ffi::gyre_trace_view {
        struct_size: size_of::<ffi::gyre_trace_view>(),
        data: data.cast(),
        n_rows,
        n_columns,
        known_canonical: true,
        is_montgomery: true,
        ..Default::default()
    }
}
