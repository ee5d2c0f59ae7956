//! Writes a Stwo proof as the proof file of `docs/specification/formats.md`.

use std::iter;

use anyhow::Result;
use gyre_stwo_verifier::hashes::{Digest, SupportedChannel};
use gyre_stwo_verifier::with_channel;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use stwo::core::fields::qm31::QM31;
use stwo::core::proof::StarkProof;

use crate::stark::{Proof, Statement, transcript};
use harness::io::Encoder;

pub fn encode(statement: &Statement, proof: &Proof) -> Result<Encoder> {
    let mut out = Encoder::default();
    out.field("magic").raw(b"GYREPROF");
    out.field("version").u32(transcript::version(statement.is_hiding));
    out.field("protocol").u32(1);
    write_shape(&mut out, statement);
    out.field("public values").list(statement.public(), |out, (name, value)| {
        out.string(name);
        out.u32(value.0);
    });
    out.field("lookup nonce").u64(proof.lookup_nonce);
    out.field("lookup sums").list(&proof.lookup_sums, write_qm31);
    with_channel!(statement.hash, write_stark(&mut out, proof))?;
    Ok(out)
}

/// What `gyre export --statement` prints for this proof.
pub fn exported_statement(statement: &Statement, proof: &Proof) -> Value {
    let tables = statement.heights().map(|(name, log_rows)| {
        json!({"name": name, "log_rows": log_rows, "rows": log_rows.map(|log| 1u32 << log)})
    });
    let public = statement.public().map(|(name, value)| (name.to_owned(), value.0.into()));
    let mut exported = json!({
        "protocol": "circle",
        "hash": statement.hash.to_string(),
        "air_digest": hex::encode(statement.air_digest),
        "tables": tables.collect::<Vec<_>>(),
        "public": public.collect::<Map<_, _>>(),
        "lookup_nonce": proof.lookup_nonce,
        "lookup_sums": proof.lookup_sums,
    });
    if statement.is_hiding {
        exported["hiding"] = true.into();
    }
    exported
}

fn write_shape(out: &mut Encoder, statement: &Statement) {
    let (config, fri) = (statement.config, statement.config.fri_config);
    out.field("AIR digest").raw(&statement.air_digest);
    out.field("hash").u32(statement.hash as u32);
    out.field("pow bits").u32(config.pow_bits);
    out.field("log blowup").u32(fri.log_blowup_factor);
    out.field("queries").u32(fri.n_queries as u32);
    out.field("log last layer").u32(fri.log_last_layer_degree_bound);
    out.field("fold step").u32(fri.fold_step);
    out.field("log lifting size").u32(config.lifting_log_size.unwrap_or(0));
    out.field("heights").list(statement.heights(), |out, (name, log_rows)| {
        out.string(name);
        out.u32(log_rows.unwrap_or(0));
    });
}

fn write_stark<MC: SupportedChannel<H: DeserializeOwned>>(
    out: &mut Encoder,
    proof: &Proof,
) -> Result<()> {
    let StarkProof::<MC::H>(stark) = serde_json::from_str(&proof.stark_json)?;
    let write_digests = |out: &mut Encoder, digests: &[Digest<MC>]| {
        out.list(digests, |out, digest| out.raw(&MC::digest_bytes(digest)));
    };
    write_digests(out.field("roots"), &stark.commitments);
    out.field("samples").list(&stark.sampled_values.0, |out, tree| {
        out.list(tree, |out, column| out.list(column, write_qm31));
    });
    out.field("Merkle witnesses").list(&stark.decommitments.0, |out, tree| {
        write_digests(out, &tree.hash_witness);
    });
    out.field("queried values").list(&stark.queried_values.0, |out, tree| {
        out.list(tree, |out, column| out.list(column, |out, value| out.u32(value.0)));
    });
    out.field("nonce").u64(stark.proof_of_work);
    let fri = &stark.fri_proof;
    let layers: Vec<_> = iter::once(&fri.first_layer).chain(&fri.inner_layers).collect();
    out.field("FRI layers").list(layers, |out, layer| {
        out.list(&layer.fri_witness, write_qm31);
        write_digests(out, &layer.decommitment.hash_witness);
        out.raw(&MC::digest_bytes(&layer.commitment));
    });
    out.field("last FRI layer").list(fri.last_layer_poly.iter(), write_qm31);
    Ok(())
}

fn write_qm31(out: &mut Encoder, value: &QM31) {
    for coordinate in value.to_m31_array() {
        out.u32(coordinate.0);
    }
}
