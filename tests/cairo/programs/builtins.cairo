// Uses every builtin that stwo-cairo supports, and outputs results of those that compute.
%builtins output pedersen range_check ecdsa bitwise ec_op keccak poseidon range_check96 add_mod mul_mod

from starkware.cairo.common.bitwise import bitwise_xor
from starkware.cairo.common.builtin_poseidon.poseidon import poseidon_hash
from starkware.cairo.common.cairo_builtins import (
    BitwiseBuiltin,
    EcOpBuiltin,
    HashBuiltin,
    ModBuiltin,
    PoseidonBuiltin,
    UInt384,
)
from starkware.cairo.common.ec import StarkCurve, ec_mul
from starkware.cairo.common.ec_point import EcPoint
from starkware.cairo.common.hash import hash2
from starkware.cairo.common.math import split_felt
from starkware.cairo.common.modulo import run_mod_p_circuit
from starkware.cairo.common.serialize import serialize_word

// More than the 16 rows of the shortest table, and no power of two, so that tables need padding.
const N_ROUNDS = 20;

// Each round uses Pedersen, Poseidon, bitwise and the 128-bit range check on new inputs.
func scramble{
    pedersen_ptr: HashBuiltin*,
    range_check_ptr,
    bitwise_ptr: BitwiseBuiltin*,
    poseidon_ptr: PoseidonBuiltin*,
}(value: felt, n_rounds: felt) -> felt {
    alloc_locals;
    if (n_rounds == 0) {
        return value;
    }
    let (first) = hash2{hash_ptr=pedersen_ptr}(value, n_rounds);
    let (second) = poseidon_hash(first, value);
    let (high, low) = split_felt(second);
    let (mixed) = bitwise_xor(high * 2 ** 120, low * 2 ** 100);
    return scramble(mixed, n_rounds - 1);
}

// Computes (x + y) * x + (x + y) * y modulo the prime of NIST's P-384. The values lie in the 96-bit
// range check's segment, which bounds their limbs.
func modular_circuit{range_check96_ptr: felt*, add_mod_ptr: ModBuiltin*, mul_mod_ptr: ModBuiltin*}(
    x: UInt384, y: UInt384
) -> UInt384 {
    alloc_locals;
    let values = cast(range_check96_ptr, UInt384*);
    assert values[0] = x;
    assert values[1] = y;
    // A gate is the offsets of two operands and their result, in limbs.
    local sums: felt* = new (0, 4, 8, 12, 16, 20);
    local products: felt* = new (8, 0, 12, 8, 4, 16);
    let prime = UInt384(2 ** 32 - 1, 2 ** 96 - 2 ** 32 - 1, 2 ** 96 - 1, 2 ** 96 - 1);
    run_mod_p_circuit(prime, values, sums, 2, products, 2);
    let range_check96_ptr = range_check96_ptr + 6 * UInt384.SIZE;
    return (values[5]);
}

func main{
    output_ptr: felt*,
    pedersen_ptr: HashBuiltin*,
    range_check_ptr,
    ecdsa_ptr,
    bitwise_ptr: BitwiseBuiltin*,
    ec_op_ptr: EcOpBuiltin*,
    keccak_ptr,
    poseidon_ptr: PoseidonBuiltin*,
    range_check96_ptr: felt*,
    add_mod_ptr: ModBuiltin*,
    mul_mod_ptr: ModBuiltin*,
}() {
    alloc_locals;
    let scalar = scramble(1, N_ROUNDS);
    let (point) = ec_mul(scalar, EcPoint(StarkCurve.GEN_X, StarkCurve.GEN_Y));
    // The sum of these two exceeds the modulus.
    let square = modular_circuit(
        UInt384(3 ** 60, 5 ** 41, 7 ** 34, 2 ** 96 - 11),
        UInt384(11 ** 27, 13 ** 25, 17 ** 23, 19 ** 22),
    );
    serialize_word(scalar);
    serialize_word(point.x);
    serialize_word(square.d0);
    serialize_word(square.d3);
    return ();
}
