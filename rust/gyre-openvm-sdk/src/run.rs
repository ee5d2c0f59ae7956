//! The proofs of one run of a guest. Any thread may ask for any of them.

use std::sync::{Arc, OnceLock};

use gyre_program::error::catching;
use openvm_circuit::arch::hasher::poseidon2::vm_poseidon2_hasher;
use openvm_circuit::system::memory::merkle::public_values::UserPublicValuesProof;
use openvm_circuit::system::program::trace::compute_exe_commit_from_mem_config;
use openvm_stark_backend::p3_field::PrimeField32;
use openvm_stark_backend::prover::CommittedTraceData;
use openvm_stark_backend::verifier::verify;
use openvm_stark_sdk::config::baby_bear_poseidon2::{DIGEST_SIZE, Digest, default_duplex_sponge};
use openvm_verify_stark_host::verify_vm_stark_proof_decoded;
use openvm_verify_stark_host::vk::VmStarkVerifyingKey;
use serde::{Deserialize, Serialize};

use crate::execution::Execution;
use crate::guest::Guest;
use crate::keys::refused_config;
use crate::preflight::{Preflight, Records};
use crate::{
    Backend, Error, Executable, F, Machine, Node, Pipeline, Proof, Result, SC, StdIn, VmStarkProof,
    fault, spawn,
};

type PublicValues = UserPublicValuesProof<DIGEST_SIZE, F>;

/// The proof of one node.
#[derive(Serialize, Deserialize)]
pub struct Part {
    proof: Proof,
    /// The last segment makes them, and they rise with it.
    public_values: Option<PublicValues>,
}

impl Part {
    pub fn is_last(&self) -> bool {
        self.public_values.is_some()
    }
}

pub struct Proved {
    pub proof: VmStarkProof,
    /// Upstream's verifier has accepted the proof under it.
    pub key: VmStarkVerifyingKey,
    /// The instructions of each segment.
    pub segments: Vec<u64>,
}

/// The bytes that the guest has revealed.
pub fn public_values(proof: &VmStarkProof) -> Vec<u8> {
    let values = &proof.user_pvs_proof.public_values;
    values.iter().map(|value| value.as_canonical_u32() as u8).collect()
}

/// For a caller who spreads the nodes over processes. Others use [`Pipeline::prove`].
pub struct Run {
    execution: Execution,
    guest: Arc<Guest>,
    program: CommittedTraceData<Backend>,
    /// Only the last check needs it.
    exe_commitment: Arc<OnceLock<Result<Digest>>>,
    pipeline: Pipeline,
}

impl Run {
    pub fn start(pipeline: &Pipeline, executable: Executable, input: StdIn) -> Result<Self> {
        let (keys, lanes) = (pipeline.keys().clone(), pipeline.lanes());
        let (guest, context) = lanes.run(move |machine| {
            let context =
                catching(|| machine.build_metered_ctx(&executable), |cause| refused_config(cause))?;
            let airs_of_executors = machine.executor_idx_to_air_idx();
            Ok((Arc::new(Guest { keys, executable, input, airs_of_executors }), context))
        })?;
        let execution = Execution::start(&guest, context)?;
        let committed = guest.clone();
        let program = lanes.run(move |machine| {
            let _span = tracing::info_span!("program").entered();
            Ok(machine.commit_program_on_device(&committed.executable.program))
        })?;

        let exe_commitment = Arc::<OnceLock<_>>::default();
        let (place, hashed, root) = (exe_commitment.clone(), guest.clone(), program.commitment);
        spawn(move || {
            let memory = hashed.initial_memory_config();
            let commit = || compute_exe_commit_from_mem_config(&root, &hashed.executable, &memory);
            place.get_or_init(|| catching(commit, |cause| fault(cause)));
        })?;
        Ok(Self { execution, guest, program, exe_commitment, pipeline: pipeline.clone() })
    }

    /// A segment past the last has none.
    pub fn prove(&self, node: Node, children: Vec<Part>) -> Result<Option<Part>> {
        let prove = || match node.layer {
            0 => self.prove_segment(node.index),
            layer => self.aggregate(layer, children).map(Some),
        };
        catching(prove, |cause| fault(cause))?
    }

    /// Finds a false part at once, while it can still be proved again.
    pub fn check(&self, node: Node, part: &Part) -> Result<()> {
        self.check_proof(node.layer, &part.proof)
    }

    /// Has upstream's verifier accept the root as a proof of this guest's whole run.
    pub fn finish(&self, root: Part) -> Result<Proved> {
        let user_pvs_proof =
            root.public_values.ok_or_else(|| fault("the root has no public values"))?;
        let proof =
            VmStarkProof { inner: root.proof, user_pvs_proof, deferral_merkle_proofs: None };
        let commitment = self.exe_commitment.wait().clone()?;
        let key = self.pipeline.aggregation()?.final_key(self.guest.keys.system(), commitment);
        let _span = tracing::info_span!("self-check").entered();
        verify_vm_stark_proof_decoded(&key, &proof).map_err(Error::failed_self_check)?;
        Ok(Proved { proof, key, segments: self.execution.segment_lengths()? })
    }

    pub(crate) fn cancel(&self) {
        self.execution.cancel();
    }

    fn prove_segment(&self, index: usize) -> Result<Option<Part>> {
        let _place = self.pipeline.take_segment_place();
        // It takes a while for a large program, and the meter has yet to find the first segments.
        let preflight = Preflight::new(&self.guest)?;
        let Some(segment) = self.execution.segment(index)? else { return Ok(None) };
        let records = preflight.run(&segment, self.execution.state_before(&segment)?)?;
        let (program, prover) = (self.program.clone(), self.pipeline.prover());
        self.pipeline.lanes().run(move |machine| {
            machine.load_program(program);
            let (traces, public_values) = write_traces(machine, records)?;
            Ok(Some(Part { proof: prover(&machine.engine, machine.pk(), traces)?, public_values }))
        })
    }

    fn aggregate(&self, layer: usize, mut children: Vec<Part>) -> Result<Part> {
        let public_values = children.last_mut().and_then(|last| last.public_values.take());
        let children = Arc::<[Proof]>::from_iter(children.into_iter().map(|child| child.proof));
        // No lane should wait for the keys.
        let aggregation = self.pipeline.aggregation()?;
        let (prover, given) = (self.pipeline.prover(), children.clone());
        let proof = self.pipeline.lanes().run(move |Machine { engine, .. }| {
            let traces = aggregation.traces(layer, &given, engine);
            prover(engine, &aggregation.keys_of(layer).0, traces)
        });
        if proof.is_err() {
            // A false child breaks its parent's traces, which would hide the cause.
            children.iter().try_for_each(|child| self.check_proof(layer - 1, child))?;
        }
        Ok(Part { proof: proof?, public_values })
    }

    #[tracing::instrument(name = "self-check", skip_all)]
    fn check_proof(&self, layer: usize, proof: &Proof) -> Result<()> {
        let key = match layer {
            0 => self.guest.keys.segment_verifying_key.clone(),
            _ => self.pipeline.aggregation()?.keys_of(layer).1.clone(),
        };
        let config = SC::default_from_params(key.inner.params.clone());
        verify(&config, &key, proof, &mut default_duplex_sponge()).map_err(Error::failed_self_check)
    }
}

#[tracing::instrument(name = "segment traces", skip_all)]
fn write_traces(
    machine: &mut Machine,
    records: Records,
) -> Result<(crate::Traces, Option<PublicValues>)> {
    machine.transport_init_memory_to_device(&records.memory_before);
    let traces = machine.generate_proving_ctx(records.system, records.arenas).map_err(fault)?;
    let Some(memory) = records.final_memory else { return Ok((traces, None)) };
    let top_of_tree = machine.memory_top_tree().ok_or_else(|| fault("the memory has no tree"))?;
    let system = machine.config().as_ref();
    let (shape, n_values) = (system.memory_config.memory_dimensions(), system.num_public_values);
    let values =
        PublicValues::compute(shape, n_values, &vm_poseidon2_hasher(), &memory.memory, top_of_tree);
    Ok((traces, Some(values)))
}
