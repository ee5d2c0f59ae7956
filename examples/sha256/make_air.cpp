// Prints the AIR of SHA-256. A row has the state before one round, so a block takes 64 rows.

#include <algorithm>
#include <cmath>
#include <gyre/gyre.hpp>
#include <iostream>

namespace {

using gyre::Expr;
using namespace gyre::formula;
using Exprs = std::vector<Expr>;
using Table = gyre::TableBuilder;

template <class Make>
Exprs each(size_t count, Make make) {
  Exprs all(count);
  for (size_t i = 0; i < count; ++i) all[i] = make(i);
  return all;
}

// FIPS 180-4 takes its constants from the fractions of the primes' square and cube roots.
uint32_t constant(size_t index, int root) {
  std::vector<int> primes;
  for (int n = 2; primes.size() <= index; ++n) {
    if (std::ranges::none_of(primes, [&](int p) { return n % p == 0; })) primes.push_back(n);
  }
  return static_cast<uint32_t>(std::fmod(std::pow(primes.back(), 1.0L / root), 1.0L) * 0x1p32L);
}

// A word of 32 bits does not fit the field, so sums are made of its two halves.
Expr half(const Expr& word, size_t high) { return word >> 16 * high & 0xffff; }
Expr half(const Exprs& bits, size_t high) {
  Expr sum = bits[16 * high];
  for (size_t i = 1; i < 16; ++i) sum += (1 << i) * bits[16 * high + i];
  return sum;
}

// The standard's four sigmas, as formulas and on bits. In the small ones the third turn is a shift.
struct Sigma {
  size_t x, y, z;
  bool is_small = false;

  Expr operator()(const Expr& w) const {
    const Expr third = is_small ? w >> z : call("rotr32", {w, z});
    return call("xor", {call("rotr32", {w, x}), call("rotr32", {w, y}), third});
  }
  Exprs operator()(const Exprs& w) const {
    const auto either = [](const Expr& a, const Expr& b) { return a + b - 2 * a * b; };
    return each(32, [&](size_t i) {
      const Expr two = either(w[(i + x) % 32], w[(i + y) % 32]);
      return is_small && i + z >= 32 ? two : either(two, w[(i + z) % 32]);
    });
  }
};

Expr choose(const Expr& flag, const Expr& a, const Expr& b) { return call("select", {flag, a, b}); }

Expr in_rounds(const Table& t, const std::string& name, size_t from, size_t to) {
  return t.periodic(name, each(64, [&](size_t i) { return i >= from && i <= to ? 1 : 0; }));
}

Exprs bits_of(const Table& t, const std::string& name, const Expr& word) {
  const Exprs bits = t.compute_array(name, each(32, [&](size_t i) { return word >> i & 1; }));
  for (const Expr& bit : bits) t.assert_bool(bit);
  return bits;
}

// Returns the halves of a sum modulo 2^32. The caller must show that they have 16 bits.
Exprs add(const Table& t, const std::string& name, const Exprs& halves) {
  Expr carry = 0;
  return each(2, [&](size_t i) {
    const Expr sum = t.let(name + "_sum" + std::to_string(i), halves[i] + carry);
    carry = t.compute(name + "_carry" + std::to_string(i), sum >> 16);
    t.send("byte", {carry});
    return sum - 65536 * carry;
  });
}

// Byte `k` of the padded message's word `index`.
Expr padded_byte(const Expr& index, size_t k, const Expr& size) {
  const Expr at = 4 * index + k;
  const Expr is_length = equal(index % 16, 15) & less(size + 4, 4 * index);
  return choose(is_length, 8 * size >> 8 * (3 - k) & 0xff,
                call("at", {source("message.byte"), at}) | equal(at, size) << 7);
}

// Rounds 0 to 15 each take four bytes: of the message, then 0x80, zeros, and the length in bits.
// Returns whether the row's block is one of the padded message's.
Expr constrain_padding(const Table& t, const Exprs& bytes, const Expr& size, const Expr& ends) {
  const Expr takes = in_rounds(t, "takes", 0, 15);
  const Expr round_14 = in_rounds(t, "round_14", 14, 14);
  const Expr length = t.compute_public("length", size);
  const Expr at = t.word("position", row() / 64 * 64 + choose(takes, row() % 64 * 4, 64));
  const Expr count = t.compute("count", choose(less(at, size), at, size));
  const Expr open = t.compute("open", less(at, size + 1));  // 0x80 is yet to come.
  const Expr over = t.compute("over", less((size + 8) / 64 * 64 + 14, row()));
  const Expr live = t.compute("live", less(row() / 64, (size + 72) / 64));
  const Expr is_length = t.let("is_length", over * in_rounds(t, "round_15", 15, 15));
  const Exprs own =
      t.compute_array("own", each(4, [&](size_t k) { return takes & less(at + k, size); }));
  for (size_t k = 0; k < 4; ++k) {
    const Expr before = k == 0 ? open : own[k - 1];
    t.assert_zero(own[k] * (own[k] - before * takes));
    t.when((takes - is_length) * (1 - own[k])).assert_eq(bytes[k], 128 * before);
    t.send("byte", {bytes[k]});
    t.mark_free("byte[" + std::to_string(k) + "]", own[k]);
  }
  t.when(is_length).assert_eq(((bytes[0] * 256 + bytes[1]) * 256 + bytes[2]) * 256 + bytes[3],
                              8 * length);
  t.when(is_length).send("byte", {32 * bytes[0]});  // So that sum cannot wrap around.
  for (const Expr& zero : {count, over, 1 - open, 1 - live}) t.when_first_row().assert_zero(zero);
  const Table step = t.when_transition();
  step.assert_eq(count.next(), count + own[0] + own[1] + own[2] + own[3]);
  step.assert_eq(open.next(), open + takes * (own[3] - open));
  step.assert_eq(over.next(), over + round_14 * (1 - open - over));
  step.assert_eq(live.next(), live + ends * (1 - over - live));
  for (const Expr& zero : {count - length, live}) t.when_last_row().assert_zero(zero);
  return live;
}

// w[i] is the schedule's word for i rounds on. Returns the halves of w[0].
Exprs schedule(const Table& t, const Expr& size, const Expr& ends, Exprs& bytes) {
  constexpr Sigma kSmall0{7, 18, 3, true};
  constexpr Sigma kSmall1{17, 19, 10, true};
  const Exprs fresh = t.word_array("fresh", each(16, [&](size_t i) {
                                     Expr word = 0;
                                     for (size_t k = 0; k < 4; ++k)
                                       word = word << 8 | padded_byte(row() / 64 * 16 + i, k, size);
                                     return word;
                                   }));
  const Exprs w = t.word_array("w", fresh);
  const Expr later = t.word("later", call("add32", {kSmall1(w[14]), w[9], kSmall0(w[1]), w[0]}));
  bytes = t.compute_array("byte", each(4, [&](size_t k) { return w[0] >> 8 * (3 - k) & 0xff; }));
  const Exprs w1 = bits_of(t, "w1", w[1]);
  const Exprs w14 = bits_of(t, "w14", w[14]);
  std::vector<Exprs> halves;
  for (size_t i = 0; i < 16; ++i) {
    t.then(w[i], choose(ends.prev(), fresh[i], (i < 15 ? w[i + 1] : later).prev()));
    halves.push_back(each(2, [&](size_t j) {
      const std::string name = "w" + std::to_string(i) + (j == 0 ? "_low" : "_high");
      if (i == 0) return t.let(name, 256 * bytes[2 - 2 * j] + bytes[3 - 2 * j]);
      if (i == 1 || i == 14) return t.let(name, half(i == 1 ? w1 : w14, j));
      return t.compute(name, half(w[i], j));
    }));
  }
  halves.push_back(add(t, "later", each(2, [&](size_t j) {
                         return half(kSmall1(w14), j) + halves[9][j] + half(kSmall0(w1), j) +
                                halves[0][j];
                       })));
  for (size_t i = 0; i < 32; ++i) {
    t.when(1 - ends).assert_eq(halves[i / 2][i % 2].next(), halves[i / 2 + 1][i % 2]);
  }
  // Rounds 62 and 63 make words that no round takes.
  for (const char* name : {"later_carry0", "later_carry1"}) t.mark_free(name, ends + ends.next());
  return halves[0];
}

}  // namespace

int main() try {
  constexpr Sigma kBig0{2, 13, 22};
  constexpr Sigma kBig1{6, 11, 25};
  const gyre::AirBuilder air;
  air.add_input("message");
  const Table t = air.add_table("rounds", {.max_rows = 1 << 24});
  const Expr size = call("rows", {source("message")});
  t.set_least_rows(64 * ((size + 72) / 64 + 1));  // The digest is the start of one more block.
  const Expr ends = in_rounds(t, "ends", 63, 63);
  const Exprs k = each(2, [&](size_t j) {
    const auto of_round = [&](size_t i) { return constant(i, 3) >> 16 * j & 0xffff; };
    return t.periodic(j == 0 ? "k_low" : "k_high", each(64, of_round));
  });
  Exprs bytes;
  const Exprs w = schedule(t, size, ends, bytes);
  const Expr live = constrain_padding(t, bytes, size, ends);

  // The state is a to h, and the chain is the state at the start of the latest live block.
  const Exprs s = t.word_array("state", each(8, [](size_t i) { return constant(i, 2); }));
  const Exprs chain = t.word_array("chain", s);
  const Expr t1 = t.word(
      "t1", call("add32", {s[7], kBig1(s[4]), call("xor", {s[6], s[4] & call("xor", {s[5], s[6]})}),
                           k[0] | k[1] << 16, t["w[0]"]}));
  const Expr t2 = call("add32", {kBig0(s[0]), (s[0] & s[1]) | (s[2] & (s[0] | s[1]))});
  const Exprs after = t.word_array("after", each(8, [&](size_t i) {
                                     const Expr moved =
                                         i == 0 ? call("add32", {t1, t2})
                                                : call("add32", {s[i - 1], i == 4 ? t1 : 0});
                                     return call("add32", {moved, choose(ends, chain[i], 0)});
                                   }));
  const auto name = [](size_t i) { return std::string(1, "abcdefgh"[i]); };
  std::vector<Exprs> x(8);
  for (size_t i = 0; i < 8; ++i) x[i] = bits_of(t, name(i), s[i]);
  const Exprs ch = each(32, [&](size_t n) { return x[6][n] + x[4][n] * (x[5][n] - x[6][n]); });
  const Exprs maj = each(32, [&](size_t n) {
    return x[0][n] * x[1][n] + x[2][n] * (x[0][n] + x[1][n] - 2 * x[0][n] * x[1][n]);
  });
  const Exprs u = each(2, [&](size_t j) {
    return half(x[7], j) + half(kBig1(x[4]), j) + half(ch, j) + k[j] + w[j];
  });
  const Exprs held =
      t.compute_array("held", each(16, [&](size_t n) { return half(chain[n / 2], 1 - n % 2); }));
  const Exprs digest = t.compute_public_array("digest", held);
  for (size_t i = 0; i < 8; ++i) {
    t.then(s[i], after[i].prev());
    t.then(chain[i], choose(ends.prev() & live.prev(), s[i], chain[i].prev()));
    const Exprs sum = add(t, name(i), each(2, [&](size_t j) {
                            const Expr moved =
                                i == 0 ? half(kBig0(x[0]), j) + half(maj, j) : half(x[i - 1], j);
                            return (i % 4 == 0 ? moved + u[j] : moved) + ends * held[2 * i + 1 - j];
                          }));
    for (const size_t j : {0, 1}) {
      const Expr now = t.let(name(i) + std::to_string(j), half(x[i], j));
      const Expr& own = held[2 * i + 1 - j];
      t.when_first_row().assert_eq(now, constant(i, 2) >> 16 * j & 0xffff);
      t.when_first_row().assert_eq(own, now);
      t.when_transition().assert_eq(now.next(), sum[j]);
      t.when_transition().assert_eq(own.next(), own + ends * live * (now.next() - own));
      t.when_last_row().assert_eq(own, digest[2 * i + 1 - j]);
      t.mark_free(name(i) + "_carry" + std::to_string(j), t["last"]);
    }
  }
  const Table table = air.add_table("bytes", {.rows = 256});
  table.offer("byte", {table.compute_fixed("value", row())});
  std::cout << air.to_json();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
