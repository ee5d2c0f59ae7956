//! A guest takes one number, and reveals 32 bytes. On the host the number is its argument, and it
//! prints the bytes in hex, which gives the tests their expected values.

#[cfg(target_os = "zkvm")]
pub fn run(compute: fn(u32) -> [u8; 32]) {
    let input = openvm::io::read_vec().try_into().expect("the input is four bytes");
    openvm::io::reveal_bytes32(compute(u32::from_le_bytes(input)));
}

#[cfg(not(target_os = "zkvm"))]
pub fn run(compute: fn(u32) -> [u8; 32]) {
    let argument = std::env::args().nth(1).and_then(|word| word.parse().ok());
    let bytes = compute(argument.expect("the argument is a number"));
    println!("{}", String::from_iter(bytes.map(|byte| format!("{byte:02x}"))));
}
