//! The command `verify`.

use gyre_openvm_sdk::Result;

use super::arguments::Verify;

#[cfg(not(feature = "cuda"))]
pub fn verify(arguments: &Verify) -> Result<()> {
    use gyre_openvm_sdk::{public_values, read_config, read_elf, read_proof};
    use gyre_program::terminal::print;

    let config = read_config(&arguments.config)?;
    let (executable, proof) = (read_elf(&arguments.elf, &config)?, read_proof(&arguments.proof)?);
    gyre_openvm_sdk::verify(&config, executable, &proof)?;
    let values = hex::encode(public_values(&proof));
    if arguments.json {
        return print(serde_json::json!({"ok": true, "public_values": values}));
    }
    print("accepted")?;
    print(format!("public values: {values}"))
}

/// In this build upstream would derive the keys on a GPU.
#[cfg(feature = "cuda")]
pub fn verify(_: &Verify) -> Result<()> {
    Err(gyre_openvm_sdk::Error::invalid_input("this build only proves: run gyre-openvm verify"))
}
