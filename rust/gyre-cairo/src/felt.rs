//! Felts, the elements of Cairo's field, as users write them.

use std::path::Path;

use cairo_vm::Felt252;
use num_bigint::BigInt;
use serde_json::Value;

use crate::error::about_file;
use crate::{Result, files};

const MOST_LIST_BYTES: u64 = 1 << 30;
/// Far more than a felt has, with leading zeros. Parsing takes quadratic time.
const MOST_DIGITS: usize = 1024;

/// Decimal, or hexadecimal after `0x`, with any sign.
pub fn parse_integer(text: &str) -> Option<BigInt> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let hex = unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((unsigned, 10), |digits| (digits, 16));
    let is_plain = digits.len() <= MOST_DIGITS && digits.chars().all(|digit| digit.is_digit(radix));
    let magnitude = is_plain.then(|| BigInt::parse_bytes(digits.as_bytes(), radix))??;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Reducing a larger one would prove a run on another value than the user's.
pub fn from_integer(number: &BigInt) -> Result<Felt252, String> {
    if *number.magnitude() >= Felt252::prime() {
        return Err(format!("{number} is not below the prime of Cairo's field"));
    }
    Ok(number.into())
}

/// From a JSON list of integers, or of strings that hold them.
pub fn list_from_json(text: &str) -> Result<Vec<Felt252>, String> {
    let items: Vec<Value> = serde_json::from_str(text)
        .map_err(|error| format!("expected a JSON list of numbers, as [\"0x1f\", 7]: {error}"))?;
    list_from_words(items.iter().map(|item| match item {
        Value::String(word) => word.clone(),
        other => other.to_string(),
    }))
}

pub fn list_from_words(words: impl Iterator<Item: AsRef<str>>) -> Result<Vec<Felt252>, String> {
    let felt = |word: &str| {
        from_integer(
            &parse_integer(word.trim()).ok_or_else(|| format!("{word:.80} is no integer"))?,
        )
    };
    let item = |(index, word): (usize, _)| {
        felt(AsRef::as_ref(&word)).map_err(|cause| format!("item {}: {cause}", index + 1))
    };
    words.enumerate().map(item).collect()
}

/// Reads a JSON list of felts, such as a program's output.
pub fn read_felts(path: &Path) -> Result<Vec<Felt252>> {
    list_from_json(&files::read_text(path, MOST_LIST_BYTES)?)
        .map_err(|cause| about_file(path, cause))
}
