// Never ends, and leaves program_input's `stride` cells behind at every turn.
%builtins output

func main{output_ptr: felt*}() {
    alloc_locals;
    local stride;
    %{ ids.stride = program_input['stride'] %}
    ap += 0;

    again:
    ap += stride;
    [ap] = stride, ap++;
    jmp again;
}
