//! Reveals what n rounds of Keccak-256 make of 32 zero bytes.

fn main() {
    openvm_guests::run(|n| (0..n).fold([0; 32], |digest, _| openvm_keccak256::keccak256(&digest)));
}
