// Verifies one signature with the ECDSA builtin, which stwo-cairo cannot prove.
// It runs under the layout all_cairo; all_cairo_stwo gives it a null pointer for the builtin.
%builtins output pedersen range_check ecdsa bitwise ec_op keccak poseidon range_check96 add_mod mul_mod

from starkware.cairo.common.cairo_builtins import SignatureBuiltin
from starkware.cairo.common.signature import verify_ecdsa_signature

func main{
    output_ptr,
    pedersen_ptr,
    range_check_ptr,
    ecdsa_ptr: SignatureBuiltin*,
    bitwise_ptr,
    ec_op_ptr,
    keccak_ptr,
    poseidon_ptr,
    range_check96_ptr,
    add_mod_ptr,
    mul_mod_ptr,
}() {
    // The private key is 7.
    verify_ecdsa_signature(
        message=2026,
        public_key=0x743829e0a179f8afe223fc8112dfc8d024ab6b235fd42283c4f5970259ce7b7,
        signature_r=0x29369e8c58d8aab3b6fc31b18e7ba1d8eff999f6833c90ae91c3cc4099e79a5,
        signature_s=0x4a98c9f1580c64a5402f2db89a1cb92f1cfe262c8e91518aa90eb3f6f952e52,
    );
    return ();
}
