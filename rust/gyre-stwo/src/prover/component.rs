//! Components, from Stwo's framework to the engine's graphs.

use std::ffi::CString;

use gyre_sys::{Device, Error, Result, c_text, check, ffi};
use stwo::core::air::Component;
use stwo::prover::backend::simd::SimdBackend;
use stwo_constraint_framework::{FrameworkComponent, FrameworkEval, PREPROCESSED_TRACE_IDX};

use super::capture::{Captured, Node, capture};

const MAX_LOG_ROWS: u32 = 29;

/// Replaces Stwo's trait of this name. Every `FrameworkComponent` implements it.
pub trait ComponentProver<B = SimdBackend>: Component {
    #[doc(hidden)]
    fn capture(&self) -> Result<Captured>;
}

impl<E: FrameworkEval> ComponentProver for FrameworkComponent<E> {
    fn capture(&self) -> Result<Captured> {
        let eval: &E = self;
        let (name, log_rows) = (std::any::type_name::<E>(), eval.log_size());
        let bound = eval.max_constraint_log_degree_bound();
        if log_rows > MAX_LOG_ROWS {
            return Err(Error::invalid_input(format!(
                "{name} has the log size {log_rows}, and the limit is {MAX_LOG_ROWS}"
            )));
        }
        if !self.is_disabled() && bound != log_rows + 1 {
            return Err(Error::invalid_input(format!(
                "{name} has the log size {log_rows} and the constraint degree bound {bound}, but \
                 Stwo 2.3.0's proofs allow only the log size + 1, which is degree 3"
            )));
        }
        let mut captured = capture(eval, self.claimed_sum())?;
        for column in &mut captured.columns {
            column.index = match column.tree {
                PREPROCESSED_TRACE_IDX => self.preprocessed_column_indices()[column.index],
                tree => self.trace_locations()[tree].col_start + column.index,
            };
        }
        if self.is_disabled() {
            captured.disable();
        }
        Ok(captured)
    }
}

/// Compiles the components' kernels side by side, and waits for them. They serve other heights too.
pub fn compile(device: &Device, components: &[&dyn ComponentProver]) -> Result<()> {
    let marshalled = Marshalled::all(components)?;
    let components: Vec<_> = marshalled.iter().map(Marshalled::as_ffi).collect();
    // SAFETY: the device is locked, and the components outlive the call.
    check(unsafe {
        ffi::gyre_compile_components(device.lock().as_ptr(), components.as_ptr(), components.len())
    })
}

/// How many programs the device has built from components so far. It stays the same once it has
/// seen each evaluator, whatever the challenges and the other constants.
pub fn n_compiled_programs(device: &Device) -> Result<usize> {
    let mut count = 0;
    // SAFETY: the device is locked.
    check(unsafe { ffi::gyre_device_n_graph_programs(device.lock().as_ptr(), &raw mut count) })?;
    Ok(count)
}

/// A component in the C interface's form.
pub struct Marshalled {
    pub captured: Captured,
    name: CString,
    nodes: Vec<ffi::gyre_graph_node>,
    batches: Vec<ffi::gyre_graph_fraction>,
    /// These point into `captured`.
    columns: Vec<ffi::gyre_sampled_column>,
}

impl Marshalled {
    pub fn all(components: &[&dyn ComponentProver]) -> Result<Vec<Self>> {
        let _span = tracing::info_span!("capture").entered();
        components.iter().map(|component| Self::new(component.capture()?)).collect()
    }

    fn new(captured: Captured) -> Result<Self> {
        let batches = captured.batches.iter().map(|batch| ffi::gyre_graph_fraction {
            numerator: batch.numerator,
            denominator: batch.denominator,
        });
        let columns = captured.columns.iter().map(|column| ffi::gyre_sampled_column {
            tree: column.tree as u32,
            column: column.index as u32,
            mask: column.mask.as_ptr(),
            n_offsets: column.mask.len(),
        });
        Ok(Self {
            name: c_text(captured.name)?,
            nodes: captured.graph.nodes.iter().copied().map(ffi_node).collect(),
            batches: batches.collect(),
            columns: columns.collect(),
            captured,
        })
    }

    /// The result borrows from `self`.
    pub fn as_ffi(&self) -> ffi::gyre_component {
        let Captured { log_rows, constraints, graph, .. } = &self.captured;
        ffi::gyre_component {
            name: self.name.as_ptr(),
            log_rows: *log_rows,
            nodes: self.nodes.as_ptr(),
            n_nodes: self.nodes.len(),
            constraints: constraints.as_ptr(),
            n_constraints: constraints.len(),
            batches: self.batches.as_ptr(),
            n_batches: self.batches.len(),
            columns: self.columns.as_ptr(),
            n_columns: self.columns.len(),
            parameters: graph.parameters.as_ptr(),
            n_parameters: graph.parameters.len(),
        }
    }
}

fn ffi_node(node: Node) -> ffi::gyre_graph_node {
    let (op, operands) = match node {
        Node::Constant(value) => (ffi::GYRE_GRAPH_CONSTANT, [value, 0, 0, 0]),
        Node::Parameter(index) => (ffi::GYRE_GRAPH_PARAMETER, [index, 0, 0, 0]),
        Node::Cell(column, position) => (ffi::GYRE_GRAPH_CELL, [column, position, 0, 0]),
        Node::Add(a, b) => (ffi::GYRE_GRAPH_ADD, [a, b, 0, 0]),
        Node::Subtract(a, b) => (ffi::GYRE_GRAPH_SUBTRACT, [a, b, 0, 0]),
        Node::Multiply(a, b) => (ffi::GYRE_GRAPH_MULTIPLY, [a, b, 0, 0]),
        Node::Join(coordinates) => (ffi::GYRE_GRAPH_JOIN, coordinates),
    };
    ffi::gyre_graph_node { op, operands }
}
