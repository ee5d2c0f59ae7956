// Outputs the sum of program_input's `values`, times its `weight`.
%builtins output

const MOST_VALUES = 100;

func sum(values: felt*, n) -> felt {
    if (n == 0) {
        return 0;
    }
    let rest = sum(values + 1, n - 1);
    return values[0] + rest;
}

func main{output_ptr: felt*}() {
    alloc_locals;
    local values: felt*;
    local weight;
    %{ ids.weight = program_input['weight'] %}
    %{
        output = [int(value, 16) for value in program_input['values']]
        assert len(output) <= ids.MOST_VALUES
        ids.values = segments.gen_arg(output)
    %}
    // One of upstream's test programs has this very hint, with a variable of its own.
    let total = sum(values, nondet %{ len(output) %});
    assert [output_ptr] = weight * total;
    let output_ptr = output_ptr + 1;
    return ();
}
