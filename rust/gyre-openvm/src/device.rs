//! OpenVM's steps of a proof, for a caller who owns the transcript.

use std::sync::Arc;

use openvm_cpu_backend::CpuDevice;
use openvm_cpu_backend::merkle::CpuMerkleTree;
use openvm_stark_backend::SystemParams;
use openvm_stark_backend::keygen::types::MultiStarkProvingKey;
use openvm_stark_backend::p3_field::PrimeCharacteristicRing;
use openvm_stark_backend::proof::{BatchConstraintProof, GkrProof, StackingProof, WhirProof};
use openvm_stark_backend::prover::stacked_pcs::{StackedLayout, StackedPcsData};
use openvm_stark_backend::prover::{
    ColMajorMatrix, DeviceDataTransporter, MultiRapProver, OpeningProver, ProverDevice,
    TraceCommitter,
};
use parking_lot::{Mutex, MutexGuard};

use crate::self_check::self_check;
use crate::session::Session;
use crate::{
    Backend, Config, Device, Digest, Error, F, GyreTranscript, Key, Matrix, PcsData, Result, Traces,
};

/// The engine's `ProverDevice`. Matrices stay in host memory until a commitment reads them.
#[derive(Clone)]
pub struct GyreDevice {
    /// Only converts between upstream's types.
    host: CpuDevice<Config>,
    session: Arc<Mutex<Session>>,
    pub(crate) self_check: bool,
}

impl GyreDevice {
    pub(crate) fn new(params: SystemParams, device: Option<Device>) -> Self {
        let session = Arc::new(Mutex::new(Session::new(params.clone(), device)));
        Self {
            host: CpuDevice::new(Config::default_from_params(params)),
            session,
            self_check: true,
        }
    }

    /// The device that proves, which this opens if nothing has yet.
    pub fn open(&self) -> Result<Device> {
        self.session().device()
    }

    pub(crate) fn config(&self) -> &Config {
        self.host.config()
    }

    pub(crate) fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock()
    }
}

impl ProverDevice<Backend, GyreTranscript> for GyreDevice {
    type Error = Error;
    type DeviceCtx = ();

    fn device_ctx(&self) -> &() {
        &()
    }
}

fn refusal(error: impl ToString) -> Error {
    Error::invalid_input(error.to_string())
}

impl TraceCommitter<Backend> for GyreDevice {
    type Error = Error;

    /// The codeword and its tree stay on the device. The data that is returned holds only the root,
    /// so it serves any `GyreEngine` but none of upstream's.
    fn commit(&self, traces: &[&Matrix]) -> Result<(Digest, PcsData)> {
        let root = self.session().commit(traces)?;
        let layout = StackedLayout::new(0, 0, Vec::new()).map_err(refusal)?;
        // SAFETY: a tree that is not over its matrix gives wrong openings, but harms no memory.
        let tree = unsafe {
            CpuMerkleTree::from_raw_parts(Matrix::new(Vec::new(), 1), vec![vec![root]], 1)
        };
        Ok((root, PcsData::new(layout, ColMajorMatrix::new(vec![F::ZERO], 1), tree)))
    }
}

/// The rest of a proof, on its way from `prove_rap_constraints` to `prove_openings`.
pub struct Openings {
    proof: (StackingProof<Config>, WhirProof<Config>),
    transcript: GyreTranscript,
}

impl MultiRapProver<Backend, GyreTranscript> for GyreDevice {
    type PartialProof = (GkrProof<Config>, BatchConstraintProof<Config>);
    type Artifacts = Openings;
    type Error = Error;

    /// Makes the openings too, so it leaves the transcript as the whole proof does.
    fn prove_rap_constraints(
        &self,
        transcript: &mut GyreTranscript,
        key: &Key,
        traces: &Traces,
        common: &PcsData,
    ) -> Result<(Self::PartialProof, Openings)> {
        let root = common.commit().map_err(refusal)?;
        let start = transcript.clone();
        let proof = self.session().finish(key, traces, root, transcript)?;
        if self.self_check {
            self_check(self.config(), key, &proof, start, transcript)?;
        }
        let openings = Openings {
            proof: (proof.stacking_proof, proof.whir_proof),
            transcript: transcript.clone(),
        };
        Ok(((proof.gkr_proof, proof.batch_constraint_proof), openings))
    }
}

impl OpeningProver<Backend, GyreTranscript> for GyreDevice {
    type OpeningProof = (StackingProof<Config>, WhirProof<Config>);
    type OpeningPoints = Openings;
    type Error = Error;

    fn prove_openings(
        &self,
        transcript: &mut GyreTranscript,
        _: &Key,
        _: Traces,
        _: PcsData,
        openings: Openings,
    ) -> Result<Self::OpeningProof> {
        if *transcript != openings.transcript {
            return Err(refusal("the transcript has changed since prove_rap_constraints"));
        }
        Ok(openings.proof)
    }
}

impl DeviceDataTransporter<Config, Backend> for GyreDevice {
    fn transport_pk_to_device(&self, key: &MultiStarkProvingKey<Config>) -> Key {
        self.host.transport_pk_to_device(key)
    }

    fn transport_matrix_to_device(&self, matrix: &ColMajorMatrix<F>) -> Matrix {
        self.host.transport_matrix_to_device(matrix)
    }

    fn transport_pcs_data_to_device(&self, data: &StackedPcsData<F, Digest>) -> PcsData {
        self.host.transport_pcs_data_to_device(data)
    }

    fn transport_matrix_from_device_to_host(&self, matrix: &Matrix) -> ColMajorMatrix<F> {
        self.host.transport_matrix_from_device_to_host(matrix)
    }
}
