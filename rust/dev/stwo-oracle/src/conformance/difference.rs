//! Names the first place at which Gyre's output differs from the oracle's.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use harness::io::Encoder;

const MAX_SHOWN_CHARACTERS: usize = 120;

/// A proof's parts in the order in which the prover makes them: a fault spoils all later ones.
const PROVING_ORDER: [&str; 5] = [
    "/config",
    "/commitments",
    "/sampled_values",
    "/fri_proof/first_layer/commitment",
    "/fri_proof/last_layer_poly",
];

pub fn compare_stark_json(gyre: &str, stwo: &str) -> Result<()> {
    if gyre == stwo {
        return Ok(());
    }
    let gyre: Value = serde_json::from_str(gyre).context("the export is not JSON")?;
    let stwo: Value = serde_json::from_str(stwo)?;
    for path in PROVING_ORDER {
        if let (Some(gyre), Some(stwo)) = (gyre.pointer(path), stwo.pointer(path)) {
            compare_values(path, gyre, stwo)?;
        }
    }
    compare_values("", &gyre, &stwo)?;
    bail!("the exports differ in white space or the order of keys")
}

pub fn compare_values(path: &str, gyre: &Value, stwo: &Value) -> Result<()> {
    match (gyre, stwo) {
        (Value::Object(ours), Value::Object(theirs)) => {
            for (key, value) in theirs {
                let path = format!("{path}/{key}");
                let own = ours.get(key).with_context(|| format!("Gyre lacks {path}"))?;
                compare_values(&path, own, value)?;
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            let (own_length, length) = (ours.len(), theirs.len());
            ensure!(
                own_length == length,
                "{path} has {own_length} items from Gyre, {length} from Stwo"
            );
            for (index, (own, value)) in ours.iter().zip(theirs).enumerate() {
                compare_values(&format!("{path}/{index}"), own, value)?;
            }
        }
        _ => {}
    }
    let shown = |value: &Value| format!("{:.MAX_SHOWN_CHARACTERS$}", value.to_string());
    ensure!(gyre == stwo, "{path} is {} from Gyre, {} from Stwo", shown(gyre), shown(stwo));
    Ok(())
}

pub fn compare_proof_files(gyre: &[u8], stwo: &Encoder) -> Result<()> {
    if gyre == stwo.bytes() {
        return Ok(());
    }
    let offset = gyre.iter().zip(stwo.bytes()).take_while(|(own, byte)| own == byte).count();
    let field = stwo.field_at(offset).unwrap_or("trailing bytes");
    bail!("the proof files differ from byte {offset}, in the {field}")
}
