"""Prints the AIR of SHA-256. A row has the state before one round, so a block takes 64 rows. The
message's blocks come last. Any before them only fill the table, and a restart ends those."""

from decimal import Decimal

from gyre import AirBuilder, Expr, Table, Word32, choose, pack
from gyre.formula import ROW, ROWS, at, rows, select

# FIPS 180-4 takes its constants from the fractions of the primes' square and cube roots.
PRIMES = [n for n in range(2, 312) if all(n % d for d in range(2, n))]
INITIAL = [Word32(int(Decimal(p).sqrt() % 1 * 2**32)) for p in PRIMES[:8]]
K = [Word32(int(Decimal(p) ** (Decimal(1) / 3) % 1 * 2**32)) for p in PRIMES]

SIZE = rows("message")
PADDED_SIZE = (SIZE + 72) // 64 * 64
FILLER = ROWS - PADDED_SIZE


def position(r: Expr) -> Expr:
    return select(r < FILLER, r, r - FILLER)


def padded(r: Expr) -> Expr:
    """Byte r of the blocks: the message, 0x80, zeros, and the message's length in bits."""
    body = at("message.byte", position(r)) | (position(r) == SIZE) << 7
    return select(r + 4 < ROWS, body, 8 * SIZE >> 8 * (ROWS - 1 - r)) & 0xFF


def constrain_padding(t: Table, restart: Expr, word: Word32) -> None:
    """Row r holds that byte, and gives it to its round on a bus. `word` is the round's."""
    length = t.compute_public("length", SIZE)
    byte = t.compute("byte", padded(ROW))
    left = t.compute("left", SIZE - position(ROW))
    is_open = t.compute("open", ROW < FILLER + SIZE + 1)  # 1 up to the 0x80.
    t.assert_eq(left.next(), (1 - restart) * (left - 1) + restart * length)
    t.when(restart).assert_eq(is_open.next(), 1)
    t.when_transition().when(left).assert_eq(is_open.next(), is_open)
    t.when_last_row().assert_zero(is_open)
    t.when_last_row().send("byte", [-4 * (left + 8)])  # From 8 to 71 bytes follow the 0x80.

    precedes_length = t.compute_fixed("precedes_length", ROW + 4 < ROWS)
    t.when(precedes_length * (1 - is_open.next())).assert_eq(byte, 128 * is_open)
    t.mark_free("byte", precedes_length * is_open.next())
    t.send("message", [t.compute_fixed("index", ROW), byte], -1)

    on_length = t.when(t.compute_fixed("is_length", ROW + 49 == ROWS))
    on_length.assert_eq(pack(word.bits[:27]), 8 * length)
    on_length.assert_zero(pack(word.bits[27:]))


def schedule(t: Table) -> Word32:
    """Returns the round's word. w[i] is that of i rounds ago."""
    takes = t.compute_fixed("takes", ROW % 64 < 16)
    end = t.compute_fixed("last_byte", ROW // 64 * 64 + ROW % 64 * 4 + 3)
    first_half = padded(end - 3) << 24 | padded(end - 2) << 16
    taken = t.word("taken", first_half | padded(end - 1) << 8 | padded(end))
    w = []
    for i in range(16):
        split = t.compute_bits if i in (0, 1, 14) else t.compute_halves
        w.append(split(f"w{i}", t.word(f"word{i}", taken if i == 0 else 0)))
    for k in range(4):
        t.when(takes).send("message", [end - k, pack(w[0].bits[8 * k : 8 * k + 8])])

    sigma0 = w[14].rotr(7) ^ w[14].rotr(18) ^ w[14] >> 3
    sigma1 = w[1].rotr(17) ^ w[1].rotr(19) ^ w[1] >> 10
    extending = t.when(1 - takes.next())
    later = extending.carry("later", sigma1 + w[6] + sigma0 + w[15], "byte")
    extending.assert_eq(w[0].next(), later)
    t.then(w[0].formula, select(takes, taken, later.formula.prev()))
    for i in range(1, 16):
        t.assert_eq(w[i].next(), (1 - t["last"]) * w[i - 1])
        t.then(w[i].formula, w[i - 1].formula.prev())
    return w[0]


def rounds(t: Table, ends: Expr, restart: Expr, w: Word32) -> list[Word32]:
    """Returns the state after the row's round, and at a block's end with the chain added."""
    starts = [t.word(f"state{i}", initial.formula) for i, initial in enumerate(INITIAL)]
    a, b, c, d, e, f, g, h = state = list(map(t.compute_bits, "abcdefgh", starts))
    k = Word32(*(t.periodic(f"k{half}", [each.halves[half] for each in K]) for half in (0, 1)))
    t1 = h + k + w + choose(e, f, g) + (e.rotr(6) ^ e.rotr(11) ^ e.rotr(25))
    t2 = (a.rotr(2) ^ a.rotr(13) ^ a.rotr(22)) + choose(a ^ b, c, a)
    results = []
    for i, moved in enumerate([t1 + t2, a, b, c, t1 + d, e, f, g]):
        word, initial = state[i], INITIAL[i]
        chain = t.compute_halves(f"chain{i}", t.word(f"saved{i}", initial.formula))
        t.when(ends).assert_eq(chain.next(), word.next())
        t.when(1 - ends).assert_eq(chain.next(), chain)
        t.then(chain.formula, select(ends.prev(), word.formula, chain.formula.prev()))

        after = t.when(1 - restart + t["last"]).carry(f"after{i}", moved + ends * chain, "byte")
        t.when(1 - restart).assert_eq(word.next(), after)
        t.when(restart).assert_eq(word.next(), initial)
        is_fresh = ends.prev() & restart.prev()
        t.then(word.formula, select(is_fresh, initial.formula, after.formula.prev()))
        results.append(after)
    return results


def sha256_air() -> AirBuilder:
    air = AirBuilder()
    air.add_input("message")
    t = air.add_table("rounds", max_rows=2**24)
    t.set_least_rows(PADDED_SIZE)
    ends = t.compute_fixed("ends", ROW % 64 == 63)
    restart = t.compute("restart", (ROW + 1 == FILLER) | t["last"])
    t.assert_zero(restart * (restart - ends))
    t.when_last_row().assert_eq(restart, 1)  # Rows wrap around, so this starts the first.
    word = schedule(t)
    constrain_padding(t, restart, word)
    after = rounds(t, ends, restart, word)

    byte_table = air.add_table("bytes", rows=256)
    byte_table.offer("byte", [byte_table.compute_fixed("value", ROW)])
    formulas = [each.formula >> shift & 0xFF for each in after for shift in (24, 16, 8, 0)]
    digest = t.compute_public_array("digest", formulas)
    for i, each in enumerate(after):
        d = digest[4 * i : 4 * i + 4]
        t.when_last_row().assert_eq(each, Word32(256 * d[2] + d[3], 256 * d[0] + d[1]))
    for byte in byte_table.public_array("digest", 32):
        byte_table.when_first_row().send("byte", [byte])
    return air


if __name__ == "__main__":
    print(sha256_air().to_json(), end="")
