//! Changes one value of a proof, and keeps it canonical. A *place* is a JSON pointer into Stwo's
//! `StarkProof`.

use anyhow::{Context, Result};
use serde_json::Value;
use stwo::core::fields::m31::P;

use crate::stark::Proof;

pub const PLACES: [&str; 4] = [
    "/sampled_values/1/0/0/0/0",
    "/queried_values/1/0/0",
    "/fri_proof/first_layer/fri_witness/0/0/0",
    "/fri_proof/last_layer_poly/coeffs/0/0/0",
];

/// Those of any proof, and then in the composition mask, the FRI mask and the salt. No constraint
/// reads the last two.
pub fn hidden_places(stark: &Value) -> Vec<String> {
    let length = |list: &Value| list.as_array().map_or(0, Vec::len);
    let trees = &stark["sampled_values"];
    let mut masks = vec![(1, length(&trees[1]) - 8), (1, length(&trees[1]) - 1)];
    masks.extend((length(trees) == 4).then(|| (2, length(&trees[2]) - 1)));
    let mut places = PLACES.map(String::from).to_vec();
    // FRI's witness is empty if the queries happen to fill their cosets.
    places.retain(|place| stark.pointer(place).is_some());
    for (tree, column) in masks {
        places.push(format!("/sampled_values/{tree}/{column}/0/0/0"));
        places.push(format!("/queried_values/{tree}/{column}/0"));
    }
    places
}

pub fn tampered(proof: &Proof, place: &str) -> Result<Proof> {
    let mut stark = proof.stark()?;
    let value = stark.pointer_mut(place).with_context(|| format!("the proof has no {place}"))?;
    *value = ((value.as_u64().context("not a number")? + 1) % u64::from(P)).into();
    Ok(Proof { stark_json: stark.to_string(), ..proof.clone() })
}
