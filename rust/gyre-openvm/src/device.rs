//! OpenVM's steps of a proof, for a caller who owns the transcript.

use std::sync::Arc;

use openvm_stark_backend::keygen::types::MultiStarkProvingKey;
use openvm_stark_backend::proof::{BatchConstraintProof, GkrProof, StackingProof, WhirProof};
use openvm_stark_backend::prover::stacked_pcs::StackedPcsData;
use openvm_stark_backend::prover::{
    ColMajorMatrix, DeviceDataTransporter, MultiRapProver, OpeningProver, ProverDevice,
    TraceCommitter,
};
use openvm_stark_backend::{StarkProtocolConfig, SystemParams};
use parking_lot::{Mutex, MutexGuard};

use crate::self_check::self_check;
use crate::session::Session;
use crate::{
    Backend, Config, Device, Digest, Error, F, GyreTranscript, Key, Result, Traces, refusal,
};

/// An engine's `ProverDevice`. Matrices stay where the backend has them until a commitment reads them.
pub struct EngineDevice<B: Backend> {
    upstream: B::Upstream,
    session: Arc<Mutex<Session>>,
    pub(crate) config: Config,
    pub(crate) self_check: bool,
}

impl<B: Backend> Clone for EngineDevice<B> {
    fn clone(&self) -> Self {
        let (upstream, session) = (self.upstream.clone(), self.session.clone());
        Self { upstream, session, config: self.config.clone(), self_check: self.self_check }
    }
}

impl<B: Backend> EngineDevice<B> {
    pub(crate) fn new(params: SystemParams, session: Arc<Mutex<Session>>) -> Self {
        let upstream = B::upstream(&params);
        Self { upstream, session, config: Config::default_from_params(params), self_check: true }
    }

    pub(crate) fn sibling(&self, params: SystemParams) -> Self {
        Self { self_check: self.self_check, ..Self::new(params, self.session.clone()) }
    }

    /// The device that proves, which this opens if nothing has yet.
    pub fn open(&self) -> Result<Device> {
        self.session.lock().device::<B>()
    }

    /// Upstream's own device, on which the traces are written.
    pub fn upstream(&self) -> &B::Upstream {
        &self.upstream
    }

    /// Gyre has a stream of its own, so it takes its turn only once the traces are written.
    pub(crate) fn session(&self) -> Result<MutexGuard<'_, Session>> {
        B::await_traces(&self.upstream)?;
        Ok(self.session.lock())
    }
}

impl<B: Backend> ProverDevice<B, GyreTranscript> for EngineDevice<B> {
    type Error = Error;
    type DeviceCtx = B::Context;

    fn device_ctx(&self) -> &B::Context {
        B::context(&self.upstream)
    }
}

impl<B: Backend> TraceCommitter<B> for EngineDevice<B> {
    type Error = Error;

    fn commit(&self, traces: &[&B::Matrix]) -> Result<(Digest, B::PcsData)> {
        let by_gyre = || self.session()?.commit::<B>(self.config.params(), traces);
        B::commit(&self.upstream, traces, by_gyre)
    }
}

/// The rest of a proof, on its way from `prove_rap_constraints` to `prove_openings`.
pub struct Openings {
    proof: (StackingProof<Config>, WhirProof<Config>),
    transcript: GyreTranscript,
}

impl<B: Backend> MultiRapProver<B, GyreTranscript> for EngineDevice<B> {
    type PartialProof = (GkrProof<Config>, BatchConstraintProof<Config>);
    type Artifacts = Openings;
    type Error = Error;

    /// Makes the openings too, so it leaves the transcript as the whole proof does.
    fn prove_rap_constraints(
        &self,
        transcript: &mut GyreTranscript,
        key: &Key<B>,
        traces: &Traces<B>,
        common: &B::PcsData,
    ) -> Result<(Self::PartialProof, Openings)> {
        let root = B::root_of(common)?;
        let start = transcript.clone();
        let proof = self.session()?.finish(key, traces, root, transcript)?;
        if self.self_check {
            self_check(&self.config, key, &proof, start, transcript)?;
        }
        let openings = Openings {
            proof: (proof.stacking_proof, proof.whir_proof),
            transcript: transcript.clone(),
        };
        Ok(((proof.gkr_proof, proof.batch_constraint_proof), openings))
    }
}

impl<B: Backend> OpeningProver<B, GyreTranscript> for EngineDevice<B> {
    type OpeningProof = (StackingProof<Config>, WhirProof<Config>);
    type OpeningPoints = Openings;
    type Error = Error;

    fn prove_openings(
        &self,
        transcript: &mut GyreTranscript,
        _: &Key<B>,
        _: Traces<B>,
        _: B::PcsData,
        openings: Openings,
    ) -> Result<Self::OpeningProof> {
        if *transcript != openings.transcript {
            return Err(refusal("the transcript has changed since prove_rap_constraints"));
        }
        Ok(openings.proof)
    }
}

impl<B: Backend> DeviceDataTransporter<Config, B> for EngineDevice<B> {
    fn transport_pk_to_device(&self, key: &MultiStarkProvingKey<Config>) -> Key<B> {
        self.upstream.transport_pk_to_device(key)
    }

    fn transport_matrix_to_device(&self, matrix: &ColMajorMatrix<F>) -> B::Matrix {
        self.upstream.transport_matrix_to_device(matrix)
    }

    fn transport_pcs_data_to_device(&self, data: &StackedPcsData<F, Digest>) -> B::PcsData {
        self.upstream.transport_pcs_data_to_device(data)
    }

    fn transport_matrix_from_device_to_host(&self, matrix: &B::Matrix) -> ColMajorMatrix<F> {
        self.upstream.transport_matrix_from_device_to_host(matrix)
    }
}
