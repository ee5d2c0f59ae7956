// Fills the Pedersen builtin's instances in another order than theirs.
%builtins output pedersen range_check ecdsa bitwise ec_op keccak poseidon range_check96 add_mod mul_mod

from starkware.cairo.common.cairo_builtins import HashBuiltin

func main{
    output_ptr: felt*,
    pedersen_ptr: HashBuiltin*,
    range_check_ptr,
    ecdsa_ptr,
    bitwise_ptr,
    ec_op_ptr,
    keccak_ptr,
    poseidon_ptr,
    range_check96_ptr,
    add_mod_ptr,
    mul_mod_ptr,
}() {
    assert pedersen_ptr[1].x = 1;
    assert pedersen_ptr[1].y = 2;
    assert pedersen_ptr[0].y = pedersen_ptr[1].result;
    assert pedersen_ptr[0].x = -1;
    assert pedersen_ptr[2].x = pedersen_ptr[0].result;
    assert pedersen_ptr[2].y = 0;
    assert output_ptr[0] = pedersen_ptr[2].result;
    let output_ptr = output_ptr + 1;
    let pedersen_ptr = pedersen_ptr + 3 * HashBuiltin.SIZE;
    return ();
}
