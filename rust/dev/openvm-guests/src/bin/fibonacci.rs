//! Reveals the Fibonacci numbers n and n + 1, modulo 2^64.

fn main() {
    openvm_guests::run(|n| {
        let (first, second) = (0..n).fold((0u64, 1u64), |(a, b), _| (b, a.wrapping_add(b)));
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&first.to_le_bytes());
        bytes[8..16].copy_from_slice(&second.to_le_bytes());
        bytes
    });
}
