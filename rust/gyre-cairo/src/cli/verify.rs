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
    let (hash, builtins) = (&verdict.program_hash, verdict.builtins.join(","));
    if let Some(expected) = arguments.program_hash {
        const N_BUILTINS: usize = 11;
        let has_builtins = match &arguments.builtins[..] {
            [] => verdict.builtins.len() == N_BUILTINS,
            names => names == verdict.builtins,
        };
        if format!("{expected:#x}") != *hash || !has_builtins {
            let other = format!("--program-hash {hash} --builtins {builtins}");
            let message = format!("the proof is rejected: it is of another program, {other}");
            return Err(Error::new(ErrorKind::Rejected, message));
        }
    }
    if arguments.json {
        return print(json!(verdict));
    }
    print(format!("accepted, at {} bits of security", verdict.security_bits))?;
    print(format!("program hash: {hash}"))?;
    print(format!("builtins: {builtins}"))?;
    print(format!("output: [{}]", verdict.output.join(", ")))
}
