//! Cairo's base traces as a witness, which the device writes. The host only finds each table's
//! height, and the rows of the four that list distinct inputs.
//!
//! - `gyre-cairo-writers` derives most tables' row functions from upstream's source.
//! - `link` makes a program of each, by saying where its inputs lie and what its calls do.
//! - `memory_tables` and `xor_table` have the programs of the tables that upstream writes by hand.
//! - `assembly` lists the tables of one run, with their arrays.

mod assembly;
mod distinct;
mod link;
mod memory_tables;
mod records;
mod xor_table;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

pub use assembly::{Assembly, Part, build};
use gyre_cairo_writers::Writer;
use gyre_stwo::RowProgram;
use gyre_witness::Builder;
pub use link::{N_ROWS, RANGE_CHECK_16, link_gate, shape_of_counts};
pub use records::words_of;

use crate::Result;

static WRITERS: LazyLock<BTreeMap<String, Writer>> = LazyLock::new(|| {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/writers.bin"));
    bincode::deserialize(bytes).expect("the build script wrote them")
});

/// The program of that name, which `build` makes when a process first needs it.
pub fn program(name: &str, build: impl FnOnce(&Builder)) -> Result<RowProgram> {
    type Slot = Arc<OnceLock<Result<RowProgram>>>;
    static PROGRAMS: LazyLock<Mutex<HashMap<String, Slot>>> = LazyLock::new(Mutex::default);
    let mut programs = PROGRAMS.lock().unwrap_or_else(PoisonError::into_inner);
    let slot = Arc::clone(programs.entry(name.into()).or_default());
    drop(programs);
    let make = || {
        let builder = Builder::default();
        build(&builder);
        RowProgram::new(builder.finish())
    };
    slot.get_or_init(make).clone()
}

/// The name of the array that has a table's inputs, one record for each row that is no padding.
fn inputs_of(table: &str) -> String {
    format!("inputs of {table}")
}

/// The name of the array in which a table's rows are counted, with a word for each relation.
pub fn counts_of(table: &str) -> String {
    format!("counts of {table}")
}
