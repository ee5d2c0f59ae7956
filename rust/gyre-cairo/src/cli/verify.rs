use gyre_cairo::{Error, ErrorKind, Result, Verifier, read_params};
use serde_json::json;

use super::arguments::Verify;
use super::print;

pub fn verify(arguments: &Verify) -> Result<()> {
    let mut verifier = Verifier::default().with_min_security(arguments.min_security);
    if let Some(path) = &arguments.params {
        verifier = verifier.with_params(&read_params(path)?, &arguments.engine.open()?);
    }
    let verdict = verifier.verify(&arguments.proof)?;
    let hash = &verdict.program_hash;
    if arguments.program_hash.is_some_and(|expected| format!("{expected:#x}") != *hash) {
        let message = format!("the proof is rejected: it is of another program, {hash}");
        return Err(Error::new(ErrorKind::Rejected, message));
    }
    if arguments.json {
        return print(json!(verdict));
    }
    print(format!("accepted, at {} bits of security", verdict.security_bits))?;
    print(format!("program hash: {hash}"))?;
    print(format!("builtins: {}", verdict.builtins.join(" ")))?;
    print(format!("output: [{}]", verdict.output.join(", ")))
}
