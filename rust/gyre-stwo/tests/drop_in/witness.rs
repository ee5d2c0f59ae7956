use gyre_stwo::{ErrorKind, RowProgram, Witness};
use gyre_witness::{Builder, Opcode};

use crate::device;

/// The example of `docs/reference/witness.md`.
fn squares_and_uses(bytes: Vec<u32>) -> Witness {
    let b = Builder::default();
    let byte = b.read("bytes", b.apply(Opcode::Row, &[]), 0);
    b.store(0, byte);
    b.store(1, b.apply(Opcode::FieldMultiply, &[byte, byte]));
    b.count("counts", byte, 0);
    let squares = RowProgram::new(b.finish()).unwrap();

    let b = Builder::default();
    b.store(0, b.read("counts", b.apply(Opcode::Row, &[]), 0));
    let uses = RowProgram::new(b.finish()).unwrap();

    let mut witness = Witness::default();
    witness.add_records("bytes", 1, bytes).unwrap();
    witness.add_zeros("counts", 256, 1).unwrap();
    witness.add_table("squares", &squares, 10, &[]).unwrap();
    witness.add_table("uses", &uses, 8, &[]).unwrap();
    witness
}

#[test]
fn a_later_table_reads_what_an_earlier_one_counted() {
    let bytes = Vec::from_iter((0..1024).map(|row| row * row % 251));
    let squares = Vec::from_iter(bytes.iter().map(|byte| byte * byte));
    let uses = (0..256).map(|byte| bytes.iter().filter(|&&other| other == byte).count() as u32);
    let expected = [bytes.clone(), squares, uses.collect()];
    assert_eq!(squares_and_uses(bytes).write(&device()).unwrap(), expected);
}

#[test]
fn an_index_past_an_array_names_its_table_and_row() {
    let mut bytes = vec![0; 1024];
    bytes[700] = 256;
    let error = squares_and_uses(bytes).write(&device()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    let cause = "table 'squares', row 700: an index lies outside 'counts'";
    assert!(error.message.contains(cause), "{error}");
}
