//! Traces that the device writes itself, from the row programs of `gyre-witness`.

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use gyre_sys::{Bytes, Device, Error, Handle, Result, c_text, check, ffi};
use gyre_witness::Source;

/// A row program that the engine has checked and prepared. It belongs to no device.
#[derive(Clone, Debug)]
pub struct RowProgram(Arc<Prepared>);

#[derive(Debug)]
struct Prepared {
    handle: Handle<ffi::gyre_row_program>,
    n_columns: usize,
    arrays: Vec<String>,
    parameters: Vec<String>,
}

// SAFETY: a program never changes, and the library lets threads share it.
unsafe impl Send for Prepared {}
unsafe impl Sync for Prepared {}

impl RowProgram {
    pub fn new(Source { functions, arrays, parameters }: Source) -> Result<Self> {
        let lists = Vec::from_iter(functions.iter().map(|function| {
            let mut operands = Vec::new();
            let instructions = Vec::from_iter(function.instructions.iter().map(|instruction| {
                operands.extend(&instruction.operands);
                ffi::gyre_row_instruction {
                    opcode: instruction.opcode as u32,
                    immediates: instruction.immediates,
                    n_operands: instruction.operands.len() as u32,
                }
            }));
            (instructions, operands)
        }));
        let views = functions.iter().zip(&lists).map(|(function, (instructions, operands))| {
            ffi::gyre_row_function {
                n_arguments: function.n_arguments,
                instructions: instructions.as_ptr(),
                n_instructions: instructions.len(),
                operands: operands.as_ptr(),
                n_operands: operands.len(),
                results: function.results.as_ptr(),
                n_results: function.results.len(),
            }
        });
        let (views, mut n_columns) = (Vec::from_iter(views), 0);
        // SAFETY: the first two functions belong together, and the lists outlive the call.
        let handle = unsafe {
            let handle = Handle::create(ffi::gyre_row_program_free, |out| {
                ffi::gyre_row_program_new(views.as_ptr(), views.len(), out)
            })?;
            check(ffi::gyre_row_program_n_columns(handle.as_ptr(), &raw mut n_columns))?;
            handle
        };
        Ok(Self(Arc::new(Prepared { handle, n_columns: n_columns as usize, arrays, parameters })))
    }

    /// The names of the arrays that it uses.
    pub fn arrays(&self) -> &[String] {
        &self.0.arrays
    }
}

type Words = Box<dyn AsRef<[u32]> + Send + Sync>;

struct Array {
    name: CString,
    n_records: u32,
    width: u32,
    words: Option<Words>,
}

struct Table {
    name: CString,
    program: RowProgram,
    log_rows: u32,
    parameters: Vec<u32>,
}

/// Tables that are written in order, and the arrays that their programs name. Tables that count in
/// an array or write it must come before those that read it.
#[derive(Default)]
pub struct Witness {
    arrays: Vec<Array>,
    tables: Vec<Table>,
}

impl Witness {
    /// Adds an array of the caller's data, whose records have `width` words each.
    pub fn add_records(
        &mut self,
        name: &str,
        width: usize,
        words: impl AsRef<[u32]> + Send + Sync + 'static,
    ) -> Result<()> {
        let n_words = words.as_ref().len();
        if width == 0 || n_words % width != 0 {
            return Err(Error::invalid_input(format!("array {name} ends within a record")));
        }
        self.add_array(name, n_words / width, width, Some(Box::new(words)))
    }

    /// Adds an array that starts as zeros, for tables to count in or to write.
    pub fn add_zeros(&mut self, name: &str, n_records: usize, width: usize) -> Result<()> {
        self.add_array(name, n_records, width, None)
    }

    fn add_array(
        &mut self,
        name: &str,
        n: usize,
        width: usize,
        words: Option<Words>,
    ) -> Result<()> {
        let (Ok(n_records), Ok(width), None) = (n.try_into(), width.try_into(), self.find(name))
        else {
            return Err(Error::invalid_input(format!("array {name} is too long, or given twice")));
        };
        self.arrays.push(Array { name: c_text(name)?, n_records, width, words });
        Ok(())
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.arrays.iter().position(|array| array.name.as_bytes() == name.as_bytes())
    }

    pub fn has_array(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// `parameters` has a value for each that the program names, and may have more.
    pub fn add_table(
        &mut self,
        name: &str,
        program: &RowProgram,
        log_rows: u32,
        parameters: &[(&str, u32)],
    ) -> Result<()> {
        let value_of = |wanted: &String| {
            let found = parameters.iter().find(|(given, _)| given == wanted).map(|pair| pair.1);
            found.ok_or_else(|| Error::invalid_input(format!("table {name} needs {wanted}")))
        };
        let parameters = program.0.parameters.iter().map(value_of).collect::<Result<_>>()?;
        self.tables.push(Table {
            name: c_text(name)?,
            program: program.clone(),
            log_rows,
            parameters,
        });
        Ok(())
    }

    /// For each column of each table in turn.
    pub fn log_sizes(&self) -> impl Iterator<Item = u32> {
        self.tables.iter().flat_map(|table| vec![table.log_rows; table.program.0.n_columns])
    }

    /// One plan serves witnesses of equal shapes, if equal names mean equal programs.
    pub fn shape(&self) -> Vec<(CString, u64)> {
        let capacity = |array: &Array| u64::from(array.n_records).next_power_of_two();
        let arrays = self.arrays.iter().map(|array| (array.name.clone(), capacity(array)));
        let tables = self.tables.iter().map(|table| (table.name.clone(), table.log_rows.into()));
        arrays.chain(tables).collect()
    }

    /// Writes the columns and brings them to the host, in the order of `SimdBackend`'s. To prove
    /// them, give the witness to [`extend_witness`](super::TreeBuilder::extend_witness) instead.
    pub fn write(&self, device: &Device) -> Result<Vec<Vec<u32>>> {
        let (bound, locked) = (self.bind()?, device.lock());
        // SAFETY: the device is locked, and `bound` outlives the call.
        let bytes = unsafe {
            Bytes::create(|out| ffi::gyre_witness_write(locked.as_ptr(), &bound.as_ffi(), out))
        }?;
        let mut words = bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes);
        Ok(self.log_sizes().map(|log_rows| words.by_ref().take(1 << log_rows).collect()).collect())
    }

    pub(super) fn bind(&self) -> Result<Bound<'_>> {
        let index_of = |name: &String| {
            let index = self.find(name).map(|index| index as u32);
            index.ok_or_else(|| Error::invalid_input(format!("the witness has no array {name}")))
        };
        let indices_of = |table: &Table| table.program.arrays().iter().map(index_of).collect();
        let indices: Vec<Vec<u32>> = self.tables.iter().map(indices_of).collect::<Result<_>>()?;
        let arrays = self.arrays.iter().map(|array| {
            let words = array.words.as_ref().map(|words| (**words).as_ref());
            // `as_ref` is the caller's code, and need not give what it did before.
            let n_words = array.n_records as usize * array.width as usize;
            ffi::gyre_witness_array {
                name: array.name.as_ptr(),
                n_records: array.n_records,
                width: array.width,
                words: words.map_or(ptr::null(), |words| words[..n_words].as_ptr()),
            }
        });
        let tables =
            self.tables.iter().zip(&indices).map(|(table, arrays)| ffi::gyre_witness_table {
                name: table.name.as_ptr(),
                program: table.program.0.handle.as_ptr(),
                log_rows: table.log_rows,
                parameters: table.parameters.as_ptr(),
                n_parameters: table.parameters.len(),
                arrays: arrays.as_ptr(),
                n_arrays: arrays.len(),
            });
        Ok(Bound { arrays: arrays.collect(), tables: tables.collect(), _owners: (self, indices) })
    }
}

/// A witness as the C interface takes it.
pub(super) struct Bound<'a> {
    arrays: Vec<ffi::gyre_witness_array>,
    tables: Vec<ffi::gyre_witness_table>,
    _owners: (&'a Witness, Vec<Vec<u32>>),
}

impl Bound<'_> {
    pub fn as_ffi(&self) -> ffi::gyre_witness {
        ffi::gyre_witness {
            arrays: self.arrays.as_ptr(),
            n_arrays: self.arrays.len(),
            tables: self.tables.as_ptr(),
            n_tables: self.tables.len(),
        }
    }
}
