//! Encodes the few RV32IM instructions that the guest has, and OpenVM's two of its own.

#[derive(Clone, Copy)]
pub struct Register(pub u32);

pub const ZERO: Register = Register(0);

const LOAD: u32 = 0x03;
const OPENVM: u32 = 0x0b;
const IMMEDIATE: u32 = 0x13;
const STORE: u32 = 0x23;
const ARITHMETIC: u32 = 0x33;
const UPPER: u32 = 0x37;
const BRANCH: u32 = 0x63;

/// RISC-V's R format. The others keep parts of an immediate in some of its fields.
fn word(opcode: u32, rd: u32, funct3: u32, rs1: u32, rs2: u32, funct7: u32) -> u32 {
    opcode | rd << 7 | funct3 << 12 | rs1 << 15 | rs2 << 20 | funct7 << 25
}

fn with_immediate(opcode: u32, funct3: u32, to: Register, from: Register, value: i32) -> u32 {
    word(opcode, to.0, funct3, from.0, 0, 0) | value.cast_unsigned() << 20
}

pub fn add(to: Register, a: Register, b: Register) -> u32 {
    word(ARITHMETIC, to.0, 0, a.0, b.0, 0)
}

pub fn sltu(to: Register, a: Register, b: Register) -> u32 {
    word(ARITHMETIC, to.0, 3, a.0, b.0, 0)
}

pub fn xor(to: Register, a: Register, b: Register) -> u32 {
    word(ARITHMETIC, to.0, 4, a.0, b.0, 0)
}

pub fn mul(to: Register, a: Register, b: Register) -> u32 {
    word(ARITHMETIC, to.0, 0, a.0, b.0, 1)
}

pub fn addi(to: Register, from: Register, value: i32) -> u32 {
    with_immediate(IMMEDIATE, 0, to, from, value)
}

pub fn slli(to: Register, from: Register, n_bits: u8) -> u32 {
    with_immediate(IMMEDIATE, 1, to, from, n_bits.into())
}

pub fn srli(to: Register, from: Register, n_bits: u8) -> u32 {
    with_immediate(IMMEDIATE, 5, to, from, n_bits.into())
}

pub fn lw(to: Register, address: Register) -> u32 {
    with_immediate(LOAD, 2, to, address, 0)
}

pub fn sw(value: Register, address: Register) -> u32 {
    word(STORE, 0, 2, address.0, value.0, 0)
}

pub fn bne(a: Register, b: Register, offset_bytes: i32) -> u32 {
    let bits = |low: u32, count: u32| offset_bytes.cast_unsigned() >> low & ((1 << count) - 1);
    word(BRANCH, bits(1, 4) << 1 | bits(11, 1), 1, a.0, b.0, bits(12, 1) << 6 | bits(5, 6))
}

/// `lui` and `addi`. The latter's immediate has a sign, which the former makes up for.
pub fn li(to: Register, value: u32) -> [u32; 2] {
    let low = value.cast_signed() << 20 >> 20;
    [UPPER | to.0 << 7 | value.wrapping_sub(low.cast_unsigned()), addi(to, to, low)]
}

/// Makes a register the first four bytes of the public values.
pub fn reveal(value: Register) -> u32 {
    with_immediate(OPENVM, 2, ZERO, value, 0)
}

pub fn terminate() -> u32 {
    with_immediate(OPENVM, 0, ZERO, ZERO, 0)
}
