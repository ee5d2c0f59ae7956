// Stands for a Cairo 1 executable, so that the tests need no Cairo 1 compiler. Its hints are Cairo 1's,
// as JSON, and support.py repacks it. Like the compiler's wrapper of `main`, it panics if it is not
// given two arguments. It also prints them, and panics if the first is 0.
%builtins output

func panic(output_ptr: felt*, reason) {
    assert [output_ptr] = reason;
    tempvar end = output_ptr + 1;
    %{
        {"AddMarker": {"start": {"Deref": {"register": "FP", "offset": -4}},
                       "end": {"Deref": {"register": "AP", "offset": -1}}}}
    %}
    assert reason = 0;
    return ();
}

func main(output_ptr: felt*) -> (output_ptr: felt*) {
    alloc_locals;
    local start: felt*;
    local end: felt*;
    %{ {"WriteRunParam": {"index": {"Immediate": "0x0"}, "dst": {"register": "FP", "offset": 0}}} %}
    local n_given = end - start;
    if (n_given * (n_given - 1) == 0) {
        panic(output_ptr, 'Failed to deserialize param #1');
        return (output_ptr=output_ptr);
    }
    if (n_given != 2) {
        panic(output_ptr, 'Input too long for params.');
        return (output_ptr=output_ptr);
    }
    %{
        {"DebugPrint": {"start": {"Deref": {"register": "FP", "offset": 0}},
                        "end": {"Deref": {"register": "FP", "offset": 1}}}}
    %}
    if (start[0] == 0) {
        panic(output_ptr, 'the first is zero');
        return (output_ptr=output_ptr);
    }
    assert output_ptr[0] = start[0] + start[1];
    assert output_ptr[1] = start[0] * start[1];
    return (output_ptr=output_ptr + 2);
}
