mod evaluator;
mod operations;
mod outline;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use evaluator::Evaluator;
use gyre_witness::Builder;
use outline::Outline;
use value::Type;

use crate::{Kind, Writer};

pub struct SourceFile {
    pub table: String,
    pub text: String,
}

/// The type of what each table answers.
type Answers = BTreeMap<String, Type>;

/// Upstream has these only in signatures that are written by hand. Any other chained table is a
/// round of something, and answers with the next round's input.
const ANSWERS: [(&str, &str); 10] = [
    ("blake_g", "[PackedUInt32; 4]"),
    ("blake_round_sigma", "[PackedM31; 16]"),
    ("cube_252", "PackedFelt252Width27"),
    ("memory_address_to_id", "PackedM31"),
    ("memory_id_to_big", "PackedFelt252"),
    ("pedersen_points_table_window_bits_18", "[PackedFelt252; 2]"),
    ("pedersen_points_table_window_bits_9", "[PackedFelt252; 2]"),
    ("poseidon_round_keys", "[PackedFelt252Width27; 3]"),
    ("range_check_252_width_27", "()"),
    ("triple_xor_32", "PackedUInt32"),
];

/// By their tables' names. Files without a generated writer are left out.
pub fn derive_writers(files: &[SourceFile]) -> Result<BTreeMap<String, Writer>> {
    let parse = |file: &SourceFile| syn::parse_file(&file.text).context(file.table.clone());
    let parsed = files.iter().map(parse).collect::<Result<Vec<_>>>()?;
    let mut outlines = Vec::new();
    for (file, syntax) in files.iter().zip(&parsed) {
        outlines.extend(Outline::of(&file.table, syntax).context(file.table.clone())?);
    }
    let chained = outlines.iter().filter(|outline| outline.kind == Kind::Chained);
    let mut answers: Answers = chained.map(|o| (o.name.clone(), o.input.clone())).collect();
    for (table, answer) in ANSWERS {
        answers.insert(table.into(), Type::of(&syn::parse_str(answer)?)?);
    }
    let entry = |outline: &Outline| {
        Ok((outline.name.clone(), derive(outline, &answers).context(outline.name.clone())?))
    };
    outlines.iter().map(entry).collect()
}

fn derive(outline: &Outline, answers: &Answers) -> Result<Writer> {
    let (builder, n_input_words) = (Builder::default(), outline.input.n_words());
    let mut outcome = None;
    builder.function(2 + n_input_words + outline.n_extra_arguments, |arguments| {
        let mut evaluator = Evaluator::new(&builder, outline, answers, arguments);
        let answer = evaluator.run();
        let words = answer.as_ref().cloned().unwrap_or_default();
        outcome = Some(answer.map(|_| evaluator));
        words
    });
    let Evaluator { imports, feeds, mut fixed_columns, .. } = outcome.expect("the body ran")?;
    let mut kind = outline.kind.clone();
    if let Kind::Counted { key_columns } = &mut kind {
        fixed_columns.truncate(n_input_words);
        *key_columns = fixed_columns;
    }
    let function = builder.finish().functions.swap_remove(0);
    Ok(Writer { kind, n_input_words, function, imports, feeds: feeds.into_iter().collect() })
}
