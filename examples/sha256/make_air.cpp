// Prints the AIR of SHA-256. A row has the state before one round, so a block takes 64 rows. The
// message's blocks come last. Any before them only fill the table, and a restart ends those.

#include <algorithm>
#include <cmath>
#include <gyre/gyre.hpp>
#include <iostream>

using namespace gyre;
using namespace gyre::formula;

namespace {

std::string numbered(const char* name, size_t i) { return name + std::to_string(i); }

// FIPS 180-4 takes its constants from the fractions of the primes' square and cube roots.
Word32 constant(size_t index, int root) {
  std::vector<int> primes;
  for (int n = 2; primes.size() <= index; ++n) {
    if (std::ranges::none_of(primes, [&](int p) { return n % p == 0; })) primes.push_back(n);
  }
  const long double fraction = std::fmod(std::pow(primes.back(), 1.0L / root), 1.0L);
  return Word32(static_cast<uint32_t>(fraction * 0x1p32L));
}

// Byte r of the blocks: the message, 0x80, zeros, and the message's length in bits.
Expr size() { return rows("message"); }
Expr padded_size() { return (size() + 72) / 64 * 64; }
Expr filler() { return rows() - padded_size(); }
Expr position(const Expr& r) { return select(less(r, filler()), r, r - filler()); }
Expr padded(const Expr& r) {
  const Expr body = at("message.byte", position(r)) | equal(position(r), size()) << 7;
  return select(less(r + 4, rows()), body, 8 * size() >> 8 * (rows() - 1 - r)) & 0xff;
}

// Row r holds that byte, and gives it to its round on a bus. `word` is the round's.
void constrain_padding(const TableBuilder& t, const Expr& restart, const Word32& word) {
  const Expr length = t.compute_public("length", size());
  const Expr byte = t.compute("byte", padded(row()));
  const Expr left = t.compute("left", size() - position(row()));
  const Expr open = t.compute("open", less(row(), filler() + size() + 1));  // 1 up to the 0x80.
  t.assert_eq(left.next(), (1 - restart) * (left - 1) + restart * length);
  t.when(restart).assert_eq(open.next(), 1);
  t.when_transition().when(left).assert_eq(open.next(), open);
  t.when_last_row().assert_zero(open);
  t.when_last_row().send("byte", {-4 * (left + 8)});  // From 8 to 71 bytes follow the 0x80.

  const Expr precedes_length = t.compute_fixed("precedes_length", less(row() + 4, rows()));
  t.when(precedes_length * (1 - open.next())).assert_eq(byte, 128 * open);
  t.mark_free("byte", precedes_length * open.next());
  t.send("message", {t.compute_fixed("index", row()), byte}, -1);

  const TableBuilder on_length = t.when(t.compute_fixed("is_length", equal(row() + 49, rows())));
  on_length.assert_eq(pack(std::span(word.bits()).first(27)), 8 * length);
  on_length.assert_zero(pack(std::span(word.bits()).subspan(27)));
}

// Returns the round's word. w[i] is that of i rounds ago.
Word32 schedule(const TableBuilder& t) {
  const Expr takes = t.compute_fixed("takes", less(row() % 64, 16));
  const Expr end = t.compute_fixed("last_byte", row() / 64 * 64 + row() % 64 * 4 + 3);
  const Expr taken = t.word(
      "taken", padded(end - 3) << 24 | padded(end - 2) << 16 | padded(end - 1) << 8 | padded(end));
  const std::vector<Word32> w = array_of(16, [&](size_t i) {
    const Expr word = t.word(numbered("word", i), i == 0 ? taken : 0);
    const bool needs_bits = i == 0 || i == 1 || i == 14;
    return needs_bits ? t.compute_bits(numbered("w", i), word)
                      : t.compute_halves(numbered("w", i), word);
  });
  for (size_t k = 0; k < 4; ++k) {
    t.when(takes).send("message", {end - k, pack(std::span(w[0].bits()).subspan(8 * k, 8))});
  }

  const Word32 sigma0 = w[14].rotr(7) ^ w[14].rotr(18) ^ w[14] >> 3;
  const Word32 sigma1 = w[1].rotr(17) ^ w[1].rotr(19) ^ w[1] >> 10;
  const TableBuilder extending = t.when(1 - takes.next());
  const Word32 later = extending.carry("later", sigma1 + w[6] + sigma0 + w[15], "byte");
  extending.assert_eq(w[0].next(), later);
  t.then(w[0].formula(), select(takes, taken, later.formula().prev()));
  for (size_t i = 1; i < 16; ++i) {
    t.assert_eq(w[i].next(), (1 - t["last"]) * w[i - 1]);
    t.then(w[i].formula(), w[i - 1].formula().prev());
  }
  return w[0];
}

// Returns the state after the row's round, and at a block's end after the chain is added too.
std::vector<Word32> rounds(const TableBuilder& t, const Expr& ends, const Expr& restart,
                           const Word32& w) {
  const auto k = [&](size_t half) {
    return t.periodic(numbered("k", half),
                      array_of(64, [&](size_t i) { return constant(i, 3).halves()[half]; }));
  };
  const std::vector<Word32> s = array_of(8, [&](size_t i) {
    return t.compute_bits({"abcdefgh"[i]}, t.word(numbered("state", i), constant(i, 2).formula()));
  });
  const Word32 sigma0 = s[0].rotr(2) ^ s[0].rotr(13) ^ s[0].rotr(22);
  const Word32 sigma1 = s[4].rotr(6) ^ s[4].rotr(11) ^ s[4].rotr(25);
  const Word32 t1 = s[7] + Word32{k(0), k(1)} + w + choose(s[4], s[5], s[6]) + sigma1;
  const Word32 t2 = sigma0 + choose(s[0] ^ s[1], s[2], s[0]);
  return array_of(8, [&](size_t i) {
    const Word32 initial = constant(i, 2);
    const Word32 chain =
        t.compute_halves(numbered("chain", i), t.word(numbered("saved", i), initial.formula()));
    t.when(ends).assert_eq(chain.next(), s[i].next());
    t.when(1 - ends).assert_eq(chain.next(), chain);
    t.then(chain.formula(), select(ends.prev(), s[i].formula(), chain.formula().prev()));

    const Word32 moved = i == 0 ? t1 + t2 : i == 4 ? t1 + s[3] : s[i - 1];
    Word32 after =
        t.when(1 - restart + t["last"]).carry(numbered("after", i), moved + ends * chain, "byte");
    t.when(1 - restart).assert_eq(s[i].next(), after);
    t.when(restart).assert_eq(s[i].next(), initial);
    t.then(s[i].formula(),
           select(ends.prev() & restart.prev(), initial.formula(), after.formula().prev()));
    return after;
  });
}

}  // namespace

int main() try {
  const AirBuilder air;
  air.add_input("message");
  const TableBuilder t = air.add_table("rounds", {.max_rows = 1 << 24});
  t.set_least_rows(padded_size());
  const Expr ends = t.compute_fixed("ends", equal(row() % 64, 63));
  const Expr restart = t.compute("restart", equal(row() + 1, filler()) | t["last"]);
  t.assert_zero(restart * (restart - ends));
  t.when_last_row().assert_eq(restart, 1);  // Rows wrap around, so this starts the first.
  const Word32 word = schedule(t);
  constrain_padding(t, restart, word);
  const std::vector<Word32> after = rounds(t, ends, restart, word);

  const TableBuilder bytes = air.add_table("bytes", {.rows = 256});
  bytes.offer("byte", {bytes.compute_fixed("value", row())});
  const Exprs d = t.compute_public_array("digest", array_of(32, [&](size_t n) {
                                           return after[n / 4].formula() >> 8 * (3 - n % 4) & 0xff;
                                         }));
  for (size_t n = 0; n < 32; n += 4) {
    t.when_last_row().assert_eq(after[n / 4], {256 * d[n + 2] + d[n + 3], 256 * d[n] + d[n + 1]});
  }
  for (const Expr& byte : bytes.public_array("digest", 32))
    bytes.when_first_row().send("byte", {byte});
  std::cout << air.to_json();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
