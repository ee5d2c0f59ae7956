//! One prover before and after its port, whose difference `docs/integrations/stwo.md` shows.

mod after;
mod before;

use gyre_stwo::Evaluation;
use num_traits::One;
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use stwo::prover::backend::simd::qm31::PackedQM31;
use stwo_constraint_framework::{LogupTraceGenerator, Relation};

use crate::example::{Byte, columns, prove_squares};

fn interaction_trace(offset: M31, byte: &Byte) -> (Vec<Evaluation>, Vec<QM31>) {
    let of_table = |values: &Evaluation, count: &dyn Fn(usize) -> PackedQM31| {
        let mut generator = LogupTraceGenerator::new(values.domain.log_size());
        let mut writer = generator.new_col();
        for (row, &value) in values.data.iter().enumerate() {
            writer.write_frac(row, count(row), byte.combine(&[value]));
        }
        writer.finalize_col();
        generator.finalize_last()
    };
    let [fixed, trace] = columns(offset);
    let (squares, squares_sum) = of_table(&trace[0], &|_| PackedQM31::one());
    let (bytes, bytes_sum) = of_table(&fixed[0], &|row| (-trace[2].data[row]).into());
    ([squares, bytes].concat(), vec![squares_sum, bytes_sum])
}

#[test]
fn the_port_gives_the_same_bytes() {
    let offset = M31(9);
    let proofs = [
        before::prove_squares(offset).unwrap(),
        after::prove_squares(offset).unwrap(),
        prove_squares(&crate::device(), offset).unwrap().1,
    ];
    let [before, after, on_device] = proofs.map(|proof| serde_json::to_string(&proof).unwrap());
    assert!(before == after && before == on_device);
}

#[test]
fn the_manual_shows_every_changed_line_and_they_are_at_most_ten() {
    let manual = include_str!("../../../../../docs/integrations/stwo.md");
    let diff = manual.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    let (before, after) = (include_str!("before.rs"), include_str!("after.rs"));
    for (sign, own, other) in [("-", before, after), ("+", after, before)] {
        let changed = own.lines().filter(|line| !other.lines().any(|kept| kept == *line));
        let shown: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix(sign)).collect();
        assert_eq!(shown, Vec::from_iter(changed));
        assert!(shown.len() <= 10);
    }
}
