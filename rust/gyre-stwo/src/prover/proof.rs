//! The replacements for Stwo's `prove` and `prove_ex`.

use anyhow::Context;
use gyre_stwo_verifier::decoder::Decoder;
use gyre_stwo_verifier::hashes::SupportedChannel;
use gyre_sys::{Bytes, Error, ErrorKind, Progress, Result, ffi};
use stwo::core::channel::Channel;
use stwo::core::fri::{FriLayerProofAux, FriProofAux};
use stwo::core::pcs::quotients::CommitmentSchemeProofAux;
use stwo::core::pcs::{PcsConfig, TreeVec};
use stwo::core::proof::{ExtendedStarkProof, StarkProof};
use stwo::core::queries::draw_queries;
use stwo::core::vcs_lifted::verifier::MerkleDecommitmentLiftedAux;

use super::channel::{ffi_channel, ffi_settings, read_digest};
use super::component::{ComponentProver, Marshalled};
use super::scheme::CommitmentSchemeProver;
use super::self_check::{Queries, Statement};
use super::tree::pointers_to;

/// Returns the proof that Stwo's `prove` would, and leaves the channel as it would. A broken
/// constraint gives [`ErrorKind::Unsatisfied`], and a message with its component, index and row.
/// Stwo's verifier has accepted the proof, unless the scheme is `without_self_check`.
pub fn prove<B, MC: SupportedChannel>(
    components: &[&dyn ComponentProver],
    channel: &mut MC::C,
    commitment_scheme: CommitmentSchemeProver<'_, B, MC>,
) -> Result<StarkProof<MC::H>> {
    let scheme = &commitment_scheme;
    let statement =
        Statement { components, scheme, samples_all_preprocessed: false, channel: channel.clone() };
    let (bytes, queries) = run(&statement, channel, false)?;
    let proof = Decoder::new(&bytes).stark::<MC>(scheme.config).map_err(unreadable)?;
    statement.self_check(&proof, &queries, channel)?;
    Ok(proof)
}

/// As [`prove`], with the auxiliary openings.
pub fn prove_ex<B, MC: SupportedChannel>(
    components: &[&dyn ComponentProver],
    channel: &mut MC::C,
    commitment_scheme: CommitmentSchemeProver<'_, B, MC>,
    include_all_preprocessed_columns: bool,
) -> Result<ExtendedStarkProof<MC::H>> {
    let (scheme, samples_all_preprocessed) = (&commitment_scheme, include_all_preprocessed_columns);
    let statement =
        Statement { components, scheme, samples_all_preprocessed, channel: channel.clone() };
    let (bytes, queries) = run(&statement, channel, true)?;
    let extended = read_extended::<MC>(&bytes, scheme.config, queries.positions.clone())
        .map_err(unreadable)?;
    statement.self_check(&extended.proof, &queries, channel)?;
    Ok(extended)
}

/// Returns the proof's bytes, which with `wants_paths` end with the auxiliary openings.
fn run<B, MC: SupportedChannel>(
    statement: &Statement<'_, B, MC>,
    channel: &mut MC::C,
    wants_paths: bool,
) -> Result<(Bytes, Queries)> {
    let Statement { components, scheme, .. } = statement;
    let _span = tracing::info_span!("prove").entered();
    scheme.require_no_failure()?;
    let marshalled = Marshalled::all(components)?;
    let components: Vec<_> = marshalled.iter().map(Marshalled::as_ffi).collect();
    let coordinates = channel.draw_secure_felt().to_m31_array().map(|value| value.0);
    let engine_channel = ffi_channel::<MC>(channel)?;
    let (trees, progress) = (pointers_to(&scheme.trees), Progress::new());
    let options = ffi::gyre_tree_prove_options {
        struct_size: size_of::<ffi::gyre_tree_prove_options>(),
        samples_all_of_tree_0: statement.samples_all_preprocessed,
        wants_paths,
        progress: progress.as_ffi(),
    };
    let _locked = scheme.device.lock();
    // SAFETY: the device is locked, and all that the arguments point to outlives the call.
    let bytes = unsafe {
        Bytes::create(|out| {
            ffi::gyre_prove_trees(
                &ffi_settings::<MC>(&scheme.config),
                trees.as_ptr(),
                trees.len(),
                components.as_ptr(),
                components.len(),
                &ffi::gyre_qm31 { coordinates },
                &raw const options,
                engine_channel.as_ptr(),
                out,
            )
        })
    }?;

    // Only the queries were drawn since the last mix, so drawing them again restores the count.
    // SAFETY: the channel is alive.
    let get = |digest| unsafe { ffi::gyre_channel_digest(engine_channel.as_ptr(), digest) };
    MC::resume(channel, read_digest::<MC>(get)?);
    let fri = scheme.config.fri_config;
    let log_tallest = components.iter().map(|component| component.log_rows).max().unwrap_or(0);
    let log_leaves = scheme.config.lifting_log_size.unwrap_or(log_tallest + fri.log_blowup_factor);
    let positions = draw_queries(channel, log_leaves, fri.n_queries);
    Ok((bytes, Queries { positions, log_leaves }))
}

fn unreadable(cause: anyhow::Error) -> Error {
    Error::new(ErrorKind::Internal, format!("the engine's proof cannot be read: {cause:#}"))
}

fn read_extended<MC: SupportedChannel>(
    bytes: &[u8],
    config: PcsConfig,
    unsorted_query_locations: Vec<usize>,
) -> anyhow::Result<ExtendedStarkProof<MC::H>> {
    let mut input = Decoder::new(bytes);
    let proof = input.stark::<MC>(config)?;
    let trace_decommitment = TreeVec(input.list(read_paths::<MC>)?);
    let layers = input.list(|input| {
        let all_values = vec![read_map(input, Decoder::qm31)?];
        Ok(FriLayerProofAux { all_values, decommitment: read_paths::<MC>(input)? })
    });
    input.finish()?;
    let mut layers = layers?.into_iter();
    let first_layer = layers.next().context("it has no FRI layer")?;
    let fri = FriProofAux { first_layer, inner_layers: layers.collect() };
    let aux = CommitmentSchemeProofAux { unsorted_query_locations, trace_decommitment, fri };
    Ok(ExtendedStarkProof { proof, aux })
}

fn read_paths<MC: SupportedChannel>(
    input: &mut Decoder,
) -> anyhow::Result<MerkleDecommitmentLiftedAux<MC::H>> {
    let all_node_values = input.list(|level| read_map(level, Decoder::digest::<MC>))?;
    Ok(MerkleDecommitmentLiftedAux { all_node_values })
}

fn read_map<'a, T, Map: FromIterator<(usize, T)>>(
    input: &mut Decoder<'a>,
    value: fn(&mut Decoder<'a>) -> anyhow::Result<T>,
) -> anyhow::Result<Map> {
    let positions = input.list(|input| Ok(input.u32()? as usize))?;
    Ok(positions.into_iter().zip(input.list(value)?).collect())
}
