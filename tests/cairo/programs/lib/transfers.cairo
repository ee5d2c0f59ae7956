// A ledger that applies pseudo-random transfers between currencies. A transfer takes about 1,000
// steps, 5 Pedersen hashes, 2 Poseidon permutations, 5 bitwise operations and 50 range checks.

from starkware.cairo.common.alloc import alloc
from starkware.cairo.common.bitwise import bitwise_and, bitwise_xor
from starkware.cairo.common.builtin_poseidon.poseidon import poseidon_hash
from starkware.cairo.common.cairo_builtins import BitwiseBuiltin, HashBuiltin, PoseidonBuiltin
from starkware.cairo.common.default_dict import default_dict_finalize, default_dict_new
from starkware.cairo.common.dict import dict_read, dict_write
from starkware.cairo.common.dict_access import DictAccess
from starkware.cairo.common.hash import hash2
from starkware.cairo.common.math import assert_nn_le, split_felt, unsigned_div_rem
from starkware.cairo.common.math_cmp import is_le
from starkware.cairo.common.memcpy import memcpy
from starkware.cairo.common.serialize import serialize_word
from starkware.cairo.common.uint256 import Uint256, uint256_add, uint256_mul

const N_ACCOUNTS = 2 ** 10;
const OPENING_BALANCE = 2 ** 64;
const MAX_BALANCE = 2 ** 96;
// Exchange rates are multiples of 1 / RATE_UNIT, and fees of 1 / FEE_UNIT of the amount.
const RATE_UNIT = 2 ** 20;
const FEE_UNIT = 10000;
const BULK_AMOUNT = 2 ** 46;
const N_HOPS = 12;

struct Transfer {
    sender: felt,
    receiver: felt,
    amount: felt,
    rate: felt,
    memo: felt,
}

struct Receipt {
    transfer: Transfer,
    fee: felt,
    proceeds: felt,
    sender_balance: felt,
    receiver_balance: felt,
}

// The journal's record of a transfer is its receipt, then its route.
const RECORD_SIZE = Receipt.SIZE + N_HOPS;

struct Totals {
    // A chain of Pedersen hashes over the transfers' fields.
    history: felt,
    // A chain of Poseidon hashes over the fingerprints.
    receipts: felt,
    // Each record, as a polynomial, evaluated at the history so far.
    fingerprint: felt,
    fees: felt,
    // The sum of the amounts, each weighted by its memo.
    volume: Uint256,
}

func draw_transfer{range_check_ptr, bitwise_ptr: BitwiseBuiltin*, poseidon_ptr: PoseidonBuiltin*}(
    index: felt
) -> Transfer* {
    alloc_locals;
    let (random) = poseidon_hash('ledger', index);
    let (high, low) = split_felt(random);
    let (sender) = bitwise_and(low, N_ACCOUNTS - 1);
    let (receiver) = bitwise_and(high, N_ACCOUNTS - 1);
    let (amount_bits) = bitwise_and(low, (2 ** 48 - 1) * 2 ** 16);
    let (rate_bits) = bitwise_and(high, (RATE_UNIT - 1) * 2 ** 16);
    let (memo) = bitwise_xor(high, low);
    let amount = amount_bits / 2 ** 16;
    let rate = RATE_UNIT / 2 + rate_bits / 2 ** 16;
    return (new Transfer(sender, receiver, amount, rate, memo));
}

func hash_transfer{pedersen_ptr: HashBuiltin*}(history: felt, transfer: Transfer*) -> felt {
    let (hash) = hash2{hash_ptr=pedersen_ptr}(history, transfer.sender);
    let (hash) = hash2{hash_ptr=pedersen_ptr}(hash, transfer.receiver);
    let (hash) = hash2{hash_ptr=pedersen_ptr}(hash, transfer.amount);
    let (hash) = hash2{hash_ptr=pedersen_ptr}(hash, transfer.rate);
    let (hash) = hash2{hash_ptr=pedersen_ptr}(hash, transfer.memo);
    return hash;
}

func fee_for{range_check_ptr}(amount: felt) -> felt {
    let is_bulk = is_le(BULK_AMOUNT, amount);
    let (fee, _) = unsigned_div_rem(amount * (30 - 25 * is_bulk), FEE_UNIT);
    return fee;
}

// Returns the new balance.
func credit{range_check_ptr, balances: DictAccess*}(account: felt, change: felt) -> felt {
    let (balance) = dict_read{dict_ptr=balances}(account);
    tempvar new_balance = balance + change;
    assert_nn_le(new_balance, MAX_BALANCE);
    dict_write{dict_ptr=balances}(account, new_balance);
    return new_balance;
}

// Writes the numbers of the relays that carry a transfer: arithmetic on small values.
func write_route(route: felt*, relay: felt, stride: felt, n_hops: felt) {
    if (n_hops == 0) {
        return ();
    }
    assert [route] = relay;
    return write_route(route + 1, relay + stride * n_hops, stride, n_hops - 1);
}

// Horner's rule, continued from `sum`.
func evaluate(sum: felt, point: felt, words: felt*, n_words: felt) -> felt {
    if (n_words == 0) {
        return sum;
    }
    return evaluate(sum * point + [words], point, words + 1, n_words - 1);
}

func apply_transfers{
    pedersen_ptr: HashBuiltin*,
    range_check_ptr,
    bitwise_ptr: BitwiseBuiltin*,
    poseidon_ptr: PoseidonBuiltin*,
    balances: DictAccess*,
    journal: felt*,
}(totals: Totals*, index: felt, n_transfers: felt) -> Totals* {
    alloc_locals;
    if (index == n_transfers) {
        return totals;
    }
    let transfer = draw_transfer(index);
    let history = hash_transfer(totals.history, transfer);

    let fee = fee_for(transfer.amount);
    let (proceeds, _) = unsigned_div_rem(transfer.amount * transfer.rate, RATE_UNIT);
    let sender_balance = credit(transfer.sender, (-transfer.amount) - fee);
    let receiver_balance = credit(transfer.receiver, proceeds);

    let (weighted, _) = uint256_mul(Uint256(transfer.amount, 0), Uint256(transfer.memo, 0));
    let (volume, _) = uint256_add(totals.volume, weighted);

    local receipt: Receipt* = new Receipt(
        [transfer], fee, proceeds, sender_balance, receiver_balance
    );
    let record = journal;
    memcpy(record, receipt, Receipt.SIZE);
    write_route(record + Receipt.SIZE, transfer.sender, transfer.receiver, N_HOPS);
    let journal = record + RECORD_SIZE;
    let fingerprint = evaluate(totals.fingerprint, history, record, RECORD_SIZE);
    let (receipts) = poseidon_hash(totals.receipts, fingerprint);

    tempvar next = new Totals(history, receipts, fingerprint, totals.fees + fee, volume);
    return apply_transfers(next, index + 1, n_transfers);
}

// Outputs the two digests, the fees and the volume.
func run_ledger{
    output_ptr: felt*,
    pedersen_ptr: HashBuiltin*,
    range_check_ptr,
    bitwise_ptr: BitwiseBuiltin*,
    poseidon_ptr: PoseidonBuiltin*,
}(n_transfers: felt) {
    alloc_locals;
    let (local first_access) = default_dict_new(OPENING_BALANCE);
    let balances = first_access;
    let (journal) = alloc();
    let totals = apply_transfers{balances=balances, journal=journal}(
        new Totals(0, 0, 0, 0, Uint256(0, 0)), 0, n_transfers
    );
    default_dict_finalize(first_access, balances, OPENING_BALANCE);
    serialize_word(totals.history);
    serialize_word(totals.receipts);
    serialize_word(totals.fees);
    serialize_word(totals.volume.low);
    serialize_word(totals.volume.high);
    return ();
}
