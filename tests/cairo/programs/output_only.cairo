// Declares one builtin, which upstream's verifier accepts but its prover does not.
%builtins output

func main{output_ptr: felt*}() {
    assert [output_ptr] = 7;
    let output_ptr = output_ptr + 1;
    return ();
}
