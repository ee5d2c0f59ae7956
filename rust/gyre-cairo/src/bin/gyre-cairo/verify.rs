//! The command `verify`.

use gyre_cairo::{Result, Verifier, read_felts, read_params};
use serde_json::json;

use super::arguments::Verify;
use gyre_program::terminal::print;

pub fn verify(arguments: &Verify) -> Result<()> {
    let mut verifier = Verifier::default();
    if let Some(bits) = arguments.min_security {
        verifier = verifier.with_min_security(bits);
    }
    if let Some(path) = &arguments.params {
        verifier = verifier.with_params(&read_params(path)?, &arguments.device.open()?);
    }
    if let Some(hash) = arguments.program_hash {
        verifier = verifier.with_program(hash, &arguments.builtins);
    }
    if let Some(path) = &arguments.program_output {
        verifier = verifier.with_output(&read_felts(path)?);
    }
    let verdict = verifier.verify(&arguments.proof)?;
    if arguments.json {
        return print(json!(verdict));
    }
    let (bits, proven_bits) = (verdict.security_bits, verdict.proven_bits);
    print(format!("accepted, at {bits} bits of security ({proven_bits} proven)"))?;
    print(format!("program hash: {}", verdict.program_hash))?;
    print(format!("builtins: {}", verdict.builtins.join(",")))?;
    print(format!("output: [{}]", verdict.output.join(", ")))
}
