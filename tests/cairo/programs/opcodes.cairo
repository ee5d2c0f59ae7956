// Uses each of stwo-cairo's twenty opcode tables, and no builtin but the output.
// A comment at the end of a line names the table that the instruction goes to.
%builtins output pedersen range_check ecdsa bitwise ec_op keccak poseidon range_check96 add_mod mul_mod

from starkware.cairo.common.alloc import alloc
from starkware.cairo.common.registers import get_label_location
from starkware.cairo.common.serialize import serialize_word

// More than the 16 rows of the shortest table, and no power of two, so that tables need padding.
const N_ROUNDS = 20;

// The compiler has no syntax for Blake2s or QM31, so those instructions are spelt as words: three
// biased 16-bit offsets, 15 flags and the number of the extension.
const BIAS = 2 ** 15;
const DST = 1;
const OP0 = 2 ** 16;
const OP1 = 2 ** 32;
const DST_FROM_FP = 2 ** 48;
const OP0_FROM_FP = 2 ** 49;
const OP1_FROM_FP = 2 ** 51;
const ADD = 2 ** 53;
const MUL = 2 ** 54;
const ASSERT_EQ = 2 ** 62;
const BLAKE = 1 * 2 ** 63;
const BLAKE_LAST_BLOCK = 2 * 2 ** 63;
const QM31 = 3 * 2 ** 63;

// The operands [fp - 4] and [fp - 3], which are a function's last two arguments.
const LAST_ARGUMENTS = (BIAS - 4) * OP0 + OP0_FROM_FP + (BIAS - 3) * OP1 + OP1_FROM_FP;
const QM31_OPERATION = QM31 + ASSERT_EQ + BIAS * DST + LAST_ARGUMENTS;
const BLAKE_OPERANDS = (BIAS - 5) * DST + DST_FROM_FP + LAST_ARGUMENTS;

// A felt holds a QM31's four coordinates at intervals of 36 bits.
const QM31_FACTOR = 2147483646 + 1000003 * 2 ** 36 + 77 * 2 ** 72 + 1234567890 * 2 ** 108;

func qm31_add(a: felt, b: felt) -> felt {
    dw QM31_OPERATION + ADD;  // qm_31_add_mul
    ap += 1;  // add_ap
    ret;  // ret
}

func qm31_mul(a: felt, b: felt) -> felt {
    dw QM31_OPERATION + MUL;  // qm_31_add_mul
    ap += 1;
    ret;
}

// The instruction writes the new state to the address in [ap].
func compress(result: felt*, n_bytes: felt, state: felt*, block: felt*) {
    [ap] = result;  // assert_eq
    dw BLAKE + BLAKE_OPERANDS;  // blake_compress
    ap += 1;
    ret;
}

func compress_last(result: felt*, n_bytes: felt, state: felt*, block: felt*) {
    [ap] = result;
    dw BLAKE_LAST_BLOCK + BLAKE_OPERANDS;  // blake_compress
    ap += 1;
    ret;
}

func arithmetic(round: felt, value: felt) -> felt {
    [ap] = 2 ** 200 + 12345, ap++;  // assert_eq_imm
    [ap] = round + (-7), ap++;  // add_small, with either sign
    [ap] = round * 1000003, ap++;  // mul_small
    [ap] = value + [ap - 3], ap++;  // add
    [ap] = [ap - 1] * [ap - 1], ap++;  // mul
    [ap] = [ap - 1] + [ap - 3], ap++;
    [ap] = [ap - 1] + [ap - 5], ap++;
    ret;
}

// Every jump lands on the next line, except the one that skips a false assertion.
func jumps() {
    get_label_location(after_absolute);  // call_rel_imm
    jmp abs [ap - 1];  // jump_abs

    after_absolute:
    let (cell) = alloc();
    let (target) = get_label_location(after_indirect);
    [cell] = target;  // assert_eq_double_deref
    jmp abs [cell];  // jump_double_deref

    after_indirect:
    [ap] = 1, ap++;
    jmp rel [ap - 1] if [ap - 1] != 0;  // generic: a condition, with a distance from memory
    ap += [ap - 1] * [ap - 1];  // generic: a product
    [ap] = 1, ap++;
    jmp rel [ap - 1];  // jump_rel
    jmp done;  // jump_rel_imm
    assert 0 = 1;

    done:
    ret;
}

func run_rounds{output_ptr: felt*}(
    round: felt, value: felt, element: felt, state: felt*, block: felt*
) {
    alloc_locals;
    let (local next_state) = alloc();
    // The test goes to jnz_non_taken in the last round, and to jnz_taken before it.
    if (round == N_ROUNDS) {
        compress_last(next_state, 64 * (round + 1), state, block);
        serialize_word(value);
        serialize_word(element);
        serialize_word(next_state[0]);
        return ();
    }
    compress(next_state, 64 * (round + 1), state, block);

    let (address) = get_label_location(jumps);
    call abs address;  // call_abs

    let next_value = arithmetic(round, value);
    let product = qm31_mul(element, QM31_FACTOR);
    let next_element = qm31_add(product, element);
    return run_rounds(round + 1, next_value, next_element, next_state, block);
}

// Writes distinct 32-bit words, for n_words up to 24.
func fill(words: felt*, n_words: felt) {
    if (n_words == 0) {
        return ();
    }
    assert [words] = n_words * 0x0a3779b1;
    return fill(words + 1, n_words - 1);
}

func main{
    output_ptr: felt*,
    pedersen_ptr,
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
    alloc_locals;
    let (local words) = alloc();
    fill(words, 8 + 16);
    run_rounds(round=0, value=3, element=QM31_FACTOR, state=words, block=words + 8);
    return ();
}
