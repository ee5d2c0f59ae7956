//! Lists of upstream's types as words, without a copy.

use std::mem::offset_of;
use std::slice;

use stwo::core::fields::cm31::CM31;
use stwo::core::fields::qm31::QM31;
use stwo_cairo_adapter::memory::EncodedMemoryValueId;
use stwo_cairo_common::prover_types::cpu::CasmState;

/// # Safety
/// The type consists of words alone, in the order in which row programs read them.
pub unsafe trait Record {}

// SAFETY: the assertions below cover what Rust leaves open.
unsafe impl Record for CasmState {}
unsafe impl Record for EncodedMemoryValueId {}
unsafe impl Record for QM31 {}
unsafe impl Record for u128 {}
unsafe impl Record for [u32; 8] {}

const _: () = {
    assert!(size_of::<CasmState>() == 12 && size_of::<EncodedMemoryValueId>() == 4);
    assert!(offset_of!(CasmState, ap) == 4 && offset_of!(CasmState, fp) == 8);
    assert!(size_of::<QM31>() == 16 && offset_of!(QM31, 1) == 8 && offset_of!(CM31, 1) == 4);
    assert!(cfg!(target_endian = "little"));
};

/// The items from `first` on.
pub struct Records<T> {
    pub items: Vec<T>,
    pub first: usize,
}

impl<T> Records<T> {
    pub const WIDTH: usize = size_of::<T>() / size_of::<u32>();
}

impl<T: Record> AsRef<[u32]> for Records<T> {
    fn as_ref(&self) -> &[u32] {
        words_of(self.items.get(self.first..).unwrap_or_default())
    }
}

pub fn words_of<T: Record>(items: &[T]) -> &[u32] {
    // SAFETY: by `Record`'s contract.
    unsafe { slice::from_raw_parts(items.as_ptr().cast(), items.len() * Records::<T>::WIDTH) }
}
