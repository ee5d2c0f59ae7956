// Prints the AIR of a Merkle path. A row hashes one level, with a whole Poseidon2 permutation.

#include <gyre/gyre.hpp>
#include <iostream>
#include <numeric>
#include <random>

using namespace gyre;

namespace {

constexpr size_t kDepth = 16;
constexpr size_t kDigest = 8;
constexpr size_t kWidth = 2 * kDigest;

// Poseidon2's external layer: a 4 × 4 matrix on each quarter, and then the sum over the quarters.
Exprs mix_all(const Exprs& x) {
  const Exprs y = array_of(kWidth, [&](size_t i) {
    const auto on = [&](size_t step) { return x[i / 4 * 4 + (i + step) % 4]; };
    return 2 * on(0) + 3 * on(1) + on(2) + on(3);
  });
  const Exprs sums = array_of(4, [&](size_t i) { return y[i] + y[i + 4] + y[i + 8] + y[i + 12]; });
  return array_of(kWidth, [&](size_t i) { return y[i] + sums[i % 4]; });
}

// Its internal layer: the sum of all, plus a diagonal.
Exprs mix_lightly(const Exprs& x) {
  constexpr int kDiagonal[] = {-2,  1,   2,    4,    8,    16,    32,    64,
                               128, 256, 1024, 4096, 8192, 16384, 32768, 65536};
  const Expr sum = std::accumulate(x.begin() + 1, x.end(), x[0]);
  return array_of(kWidth, [&](size_t i) { return sum + kDiagonal[i] * x[i]; });
}

// Its degree is 5^22, and Gyre adds the columns that bring that down.
Exprs permute(const TableBuilder& t, Exprs state) {
  std::mt19937 constants;  // NOLINT(bugprone-random-generator-seed): they must never change.
  state = mix_all(state);
  for (int round = 0; round < 22; ++round) {
    const bool is_full = round < 4 || round >= 18;
    for (size_t i = 0; i < (is_full ? kWidth : 1); ++i) {
      state[i] = (state[i] + constants() % 0x7fffffff).pow(5);
    }
    state =
        t.let_array("round" + std::to_string(round), is_full ? mix_all(state) : mix_lightly(state));
  }
  return state;
}

}  // namespace

int main() try {
  const AirBuilder air;
  air.set_protocol(Protocol::kCircle);  // The hash is over that field.
  const TableBuilder t = air.add_table("path", {.rows = kDepth});
  const Expr is_right = t.column("is_right");
  const Exprs sibling = t.column_array("sibling", kDigest);
  const Exprs leaf = t.public_array("leaf", kDigest);
  const Exprs node = t.compute_array("node", leaf);
  t.assert_bool(is_right);
  t.mark_free("is_right");

  const Exprs children =
      t.let_array("child", array_of(kWidth, [&](size_t i) {
                    const Expr swap = is_right * (sibling[i % kDigest] - node[i % kDigest]);
                    return i < kDigest ? node[i] + swap : sibling[i - kDigest] - swap;
                  }));
  const Exprs permuted = permute(t, children);
  const Exprs parent =
      t.let_array("parent", array_of(kDigest, [&](size_t i) { return permuted[i] + children[i]; }));
  const Exprs root = t.compute_public_array("root", parent);
  for (size_t i = 0; i < kDigest; ++i) {
    t.then(node[i], parent[i].prev());
    t.when_first_row().assert_eq(node[i], leaf[i]);
    t.when_transition().assert_eq(node[i].next(), parent[i]);
    t.when_last_row().assert_eq(parent[i], root[i]);
    t.mark_free("sibling[" + std::to_string(i) + "]");
  }
  std::cout << air.to_json();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
