//! Wrong traces and wrong proofs. OpenVM decides that each is wrong, and Gyre must agree.

use std::fs;

use anyhow::{Context, Result, bail};
use harness::Protocol;
use harness::io::Instance;
use harness::random::{Rng, pick};
use openvm_cpu_backend::CpuProverError;
use openvm_stark_backend::prover::error::LogupZerocheckError;
use rand::Rng as _;

use super::reference::{Reference, prove};
use super::subject::Subject;
use crate::statement::Trace;

/// Some cells are free, and some words of a proof, such as a witness of zero bits, are unchecked.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    Constraint,
    Bus,
}

/// Changes cells until the statement is false. Nothing comes back if it stays true.
pub fn break_trace(
    rng: &mut Rng,
    reference: &Reference,
    instance: &mut Instance,
) -> Result<Option<Flaw>> {
    for _ in 0..ATTEMPTS {
        let table = pick(rng, &reference.traces).air_id;
        let values = instance.tables[table].as_mut().context("a trace of an absent table")?;
        let (column, row) = (below(rng, values.columns.len()), below(rng, values.rows()));
        let cell = &mut values.columns[column][row];
        *cell = Protocol::Swirl.field().sum(*cell, 1);
        match prove::<0>(&reference.keys, &Trace::all_of(instance)?)? {
            Ok(proof) if reference.keys.verify(&proof).is_ok() => {}
            Ok(_) => return Ok(Some(Flaw::Constraint)),
            Err(CpuProverError::LogupZerocheck(LogupZerocheckError::NonZeroRootSum)) => {
                return Ok(Some(Flaw::Bus));
            }
            Err(other) => bail!("OpenVM on a changed trace: {other}"),
        }
    }
    Ok(None)
}

pub fn refuse_trace(subject: &Subject, broken: &Instance) -> Result<()> {
    let traces = subject.scratch.join("broken-traces");
    broken.trace_files().write(&traces)?;
    subject.prove_other(&traces).expect_false()
}

/// The proof with one bit changed, such that OpenVM rejects it.
pub fn damage_proof(rng: &mut Rng, reference: &Reference) -> Option<Vec<u8>> {
    let mut damaged = (0..ATTEMPTS).map(|_| {
        let mut bytes = reference.proof_bytes.clone();
        // Merkle paths fill most of a proof, so some tries keep to its start.
        let end = bytes.len() >> pick(rng, &[0, 0, 2, 5]);
        bytes[below(rng, end)] ^= 1;
        bytes
    });
    damaged.find(|bytes| reference.verify_bytes(bytes).is_err())
}

pub fn reject_proof(subject: &Subject, damaged: &[u8]) -> Result<()> {
    let file = subject.scratch.join("damaged.bin");
    fs::write(&file, damaged)?;
    subject.verify(&file).expect_false()
}

fn below(rng: &mut Rng, end: usize) -> usize {
    rng.gen_range(0..end as u32) as usize
}
