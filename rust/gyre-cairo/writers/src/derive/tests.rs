//! The real writers are compared with upstream's own results in gyre-cairo's tests.

use gyre_witness::Opcode;

use super::{SourceFile, derive_writers};
use crate::{Import, Kind, Writer};

fn derive(row: &str) -> Result<Writer, String> {
    let text = format!(
        "pub type PackedInputType = PackedCasmState;
        pub struct ClaimGenerator {{ pub inputs: Vec<InputType> }}
        impl ClaimGenerator {{
            pub fn write_trace(self) {{
                for inputs in sub_component_inputs.bytes_b {{ bytes_state.add_packed_inputs(&inputs, 1); }}
            }}
        }}
        fn write_trace_simd() {{
            rows.for_each(|(row_index, (row, step_input))| {{ {row} }});
            (trace, lookup_data)
        }}"
    );
    let writers = derive_writers(&[SourceFile { table: "step".into(), text }]);
    writers.map(|mut all| all.remove("step").unwrap()).map_err(|error| format!("{error:#}"))
}

#[test]
fn a_row_stores_its_cells_and_feeds_the_table_that_its_wrapper_names() {
    let row = "let x = step_input.ap * step_input.fp; *row[0] = x; *sub_component_inputs.bytes_b[0] = [x];";
    let writer = derive(row).unwrap();
    let opcodes = Vec::from_iter(writer.function.instructions.iter().map(|i| i.opcode));
    assert_eq!(opcodes, [Opcode::FieldMultiply, Opcode::Store, Opcode::Constant, Opcode::Call]);
    assert_eq!(writer.function.instructions[0].operands, [3, 4]);
    assert_eq!(writer.imports, [Import::Feed { table: "bytes".into(), relation: 1 }]);
    assert_eq!((writer.kind, writer.feeds), (Kind::Opcode, vec![("bytes".into(), 1)]));
}

#[test]
fn unknown_syntax_is_an_error_that_names_the_table_and_the_statement() {
    for (row, cause) in [
        ("if x { *row[0] = x; }", "this kind of statement is unknown"),
        ("let x = -step_input.ap;", "the expression -step_input.ap is unknown"),
        ("let x = step_input.ap.square();", "the method square"),
        ("let x = step_input.ap / step_input.fp;", "is unknown"),
        ("let x = PackedUInt64::from_m31(step_input.ap);", "PackedUInt64::from_m31 is unknown"),
        ("let x = PackedKeccak::deduce_output(step_input);", "the answer of Keccak is unknown"),
        ("*row[0] = PackedUInt16::from_m31(step_input.ap);", "is no M31"),
        ("*sub_component_inputs.words[0] = step_input.ap;", "feeds no table"),
    ] {
        let error = derive(row).unwrap_err();
        assert!(error.starts_with("step: in `") && error.contains(cause), "{error}");
    }
}
