//! A device, and the provers that keep their preprocessed commitments on it from job to job.

use std::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use gyre_cairo::{
    CairoChannel, CairoProof, ChannelHash, Device, Error, ErrorKind, ProofFormat, Prover,
    ProverParameters, RecursiveProver, Result, Verdict, Wires, encode_proof, prepare_recursion,
    self_check, self_check_recursive,
};
use serde_json::{Value, json};
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sM31MerkleChannel, Blake2sMerkleChannel};
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel;

use super::job::{Job, Ran};
use super::report::Report;
use super::timing::{timed, with_stages};

/// Calls a method that is generic over the channel.
macro_rules! with_hash {
    ($job:ident, $self:ident.$method:ident($($argument:expr),*)) => {
        match $job.params.channel_hash {
            ChannelHash::Blake2s => $self.$method::<Blake2sMerkleChannel>($($argument),*),
            ChannelHash::Blake2sM31 => $self.$method::<Blake2sM31MerkleChannel>($($argument),*),
            ChannelHash::Poseidon252 => $self.$method::<Poseidon252MerkleChannel>($($argument),*),
        }
    };
}

/// Verifies a proof, and gives the contents of its file. It needs no device, so another thread can do
/// that while the next proof is being made.
type Finish = Box<dyn FnOnce(&mut Report) -> Result<Vec<u8>> + Send>;

pub struct Proved {
    finish: Finish,
    contents: Vec<Vec<u8>>,
    report: Report,
}

impl Proved {
    /// Returns the contents of the proof's file, and then of each of the job's sides.
    pub fn finish(self) -> Result<(Vec<Vec<u8>>, Report)> {
        let Self { finish, mut contents, mut report } = self;
        contents.insert(0, finish(&mut report)?);
        report.bytes = contents[0].len();
        Ok((contents, report))
    }
}

/// Threads take turns at it, a proof at a time.
pub struct Provers {
    pub device: Device,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// The latest job's parameters, and their `Prover`.
    cairo: Option<(Value, Box<dyn Any + Send>)>,
    recursive: Option<RecursiveProver>,
}

impl Kept {
    fn cairo<MC: CairoChannel>(
        &mut self,
        device: &Device,
        params: &ProverParameters,
    ) -> Result<&mut Prover<MC>> {
        self.cairo.take_if(|(own, _)| *own != json!(params));
        if self.cairo.is_none() {
            self.cairo = Some((
                json!(params),
                Box::new(Prover::<MC>::new(device, params)?.without_self_check()),
            ));
        }
        Ok(self
            .cairo
            .as_mut()
            .and_then(|(_, prover)| prover.downcast_mut())
            .expect("the parameters name its hash"))
    }

    /// Each prover plans beside what the other keeps. Where that leaves too little, both start anew.
    fn with_room<T>(&mut self, work: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        match work(self) {
            Err(error)
                if error.kind == ErrorKind::OutOfMemory
                    && self.cairo.is_some()
                    && self.recursive.is_some() =>
            {
                *self = Self::default();
                work(self)
            }
            outcome => outcome,
        }
    }
}

/// Starts what a recursive proof needs of the host, and does not wait for it.
pub fn prepare(job: &Job) {
    if job.is_recursive() {
        // If this fails, the proof does the same work, and reports it.
        _ = thread::Builder::new().spawn(prepare_recursion);
    }
}

impl Provers {
    pub fn new(device: Device) -> Self {
        Self { device, kept: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn preprocess_early(&self, job: &Job) -> Result<()> {
        with_hash!(job, self.preprocess_as(job))
    }

    fn preprocess_as<MC: CairoChannel>(&self, job: &Job) -> Result<()> {
        self.lock().cairo::<MC>(&self.device, &job.params)?.preprocess_early()
    }

    pub fn prove(&self, job: &Job, mut ran: Ran) -> Result<Proved> {
        ran.report.device = self.device.name().into();
        let finish = match job.format.clone() {
            Some(format) => with_hash!(job, self.prove_in(format, job, &mut ran)),
            None => self.prove_recursively(job, &mut ran),
        };
        Ok(Proved { finish: finish?, contents: ran.contents, report: ran.report })
    }

    fn prove_cairo<MC: CairoChannel>(&self, job: &Job, ran: &mut Ran) -> Result<CairoProof<MC::H>> {
        let (((proof, stages), proving_ms), preprocessing_ms, peak_bytes) =
            self.lock().with_room(|kept| {
                let prover = kept.cairo::<MC>(&self.device, &job.params)?;
                let preprocessing_ms = timed(|| prover.preprocess(&ran.traces))?.1;
                Ok((
                    timed(|| with_stages(|| prover.prove(&ran.traces)))?,
                    preprocessing_ms,
                    prover.peak_bytes(),
                ))
            })?;
        let report = &mut ran.report;
        report.preprocessing_ms += preprocessing_ms;
        (report.proving_ms, report.stages, report.peak_bytes) = (proving_ms, stages, peak_bytes);
        Ok(proof)
    }

    fn prove_in<MC: CairoChannel>(
        &self,
        format: ProofFormat,
        job: &Job,
        ran: &mut Ran,
    ) -> Result<Finish> {
        let proof = self.prove_cairo::<MC>(job, ran)?;
        Ok(Box::new(move |report| {
            note_verdict(report, || self_check::<MC>(&proof))?;
            let bytes;
            (bytes, report.writing_ms) = timed(|| encode_proof::<MC>(&proof, format))?;
            Ok(bytes)
        }))
    }

    fn prove_recursively(&self, job: &Job, ran: &mut Ran) -> Result<Finish> {
        let proof = self.prove_cairo::<Blake2sM31MerkleChannel>(job, ran)?;
        let (output, report) = (ran.output_preimage.clone(), &mut ran.report);
        report.preprocessing_ms += timed(prepare_recursion)?.1;
        let mut recurse = || {
            let (wires, circuit_ms) = timed(|| Wires::of(&proof, &output))?;
            let ((bytes, recursion_ms), peak_bytes) = self.lock().with_room(|kept| {
                let prover = match &mut kept.recursive {
                    Some(prover) => prover,
                    none => none.insert(RecursiveProver::new(&self.device)?),
                };
                Ok((timed(|| prover.prove(&wires))?, prover.peak_bytes()))
            })?;
            (report.circuit_ms, report.recursion_ms) = (Some(circuit_ms), Some(recursion_ms));
            report.peak_bytes = report.peak_bytes.max(peak_bytes);
            Ok(bytes)
        };
        // The circuit verifies the Cairo proof, which needs a check of its own only to find a cause.
        let bytes = recurse().map_err(|error: Error| {
            self_check::<Blake2sM31MerkleChannel>(&proof).err().unwrap_or(error)
        })?;
        Ok(Box::new(move |report| {
            note_verdict(report, || self_check_recursive(&bytes, &output)).map(|()| bytes)
        }))
    }
}

fn note_verdict(report: &mut Report, verify: impl FnOnce() -> Result<Verdict>) -> Result<()> {
    let (verdict, ms) = timed(verify)?;
    (report.verdict, report.verifying_ms) = (Some(verdict), ms);
    Ok(())
}
