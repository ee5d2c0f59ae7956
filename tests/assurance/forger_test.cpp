// The forger proves an AIR that no trace satisfies, by the cheapest attack known on short tables:
// see docs/specification/security.md. It commits to zeros, lies about two samples of the
// composition, and hands FRI a polynomial that matches their quotient on one point more than it has
// coefficients.

#include <algorithm>
#include <cmath>

#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/fri.hpp"
#include "gyre/circle/out_of_domain.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/math/hash.hpp"
#include "tests/engine/verdict.hpp"
#include "tests/support/airs.hpp"

namespace gyre::circle {
namespace {

constexpr QM31 kOne = to_qm31(M31{1});

CirclePoint<M31> point_at(uint32_t log_size, uint32_t position) {
  return point_of_node(Domain::canonical(log_size).node_of_row(position));
}

// 1, x, 2x² - 1, x·(2x² - 1)..., and with y before them on the circle.
std::vector<M31> basis_at(CirclePoint<M31> point, size_t size, bool is_circle) {
  std::vector<M31> basis{M31{1}};
  for (bool takes_y = is_circle; basis.size() < size; takes_y = false) {
    for (const M31 lower : std::vector(basis))
      basis.push_back(lower * (takes_y ? point.y : point.x));
    if (!takes_y) point = point + point;
  }
  return basis;
}

QM31 evaluate(const std::vector<QM31>& coefficients, CirclePoint<M31> point, bool is_circle) {
  const std::vector<M31> basis = basis_at(point, coefficients.size(), is_circle);
  QM31 sum{};
  for (size_t i = 0; i < basis.size(); ++i) sum = sum + coefficients[i] * basis[i];
  return sum;
}

// Through the word's first `size` values, by Gauss-Jordan elimination.
std::vector<QM31> interpolate(std::vector<QM31> word, uint32_t size) {
  std::vector<std::vector<M31>> rows(size);
  for (uint32_t i = 0; i < size; ++i) {
    rows[i] = basis_at(point_at(floor_log2(word.size()), i), size, true);
  }
  word.resize(size);
  for (size_t i = 0; i < size; ++i) {
    size_t pivot = i;
    while (rows.at(pivot)[i] == M31{0}) ++pivot;
    std::swap(rows[i], rows[pivot]);
    std::swap(word[i], word[pivot]);
    for (size_t other = 0; other < size; ++other) {
      if (other == i) continue;
      const M31 factor = rows[other][i] * inverse(rows[i][i]);
      for (size_t k = 0; k < size; ++k) rows[other][k] = rows[other][k] - rows[i][k] * factor;
      word[other] = word[other] - word[i] * factor;
    }
  }
  for (size_t i = 0; i < size; ++i) word[i] = word[i] * inverse(rows[i][i]);
  return word;
}

std::vector<std::vector<Digest>> merkle_levels(Hash hash, std::vector<Digest> leaves) {
  std::vector<std::vector<Digest>> levels{std::move(leaves)};
  while (levels.back().size() > 1) {
    std::vector<Digest> parents(levels.back().size() / 2);
    for (size_t i = 0; i < parents.size(); ++i) {
      parents[i] = hash_pair(hash, levels.back()[2 * i], levels.back()[2 * i + 1]);
    }
    levels.push_back(std::move(parents));
  }
  return levels;
}

template <class T>
void append_siblings(std::vector<T>& out, const std::vector<T>& all,
                     const std::vector<uint32_t>& known) {
  for (const uint32_t position : known) {
    if (!std::ranges::binary_search(known, position ^ 1)) out.push_back(all[position ^ 1]);
  }
}

// For a verifier that knows these nodes of the level `first`.
std::vector<Digest> witness_of(const std::vector<std::vector<Digest>>& levels, size_t first,
                               std::vector<uint32_t> known) {
  std::vector<Digest> witness;
  for (size_t level = first; level + 1 < levels.size(); ++level) {
    append_siblings(witness, levels[level], known);
    known = blocks_of(known, 1);
  }
  return witness;
}

class Forger {
 public:
  // The AIR has no lookups, and one constraint, which is 1 on a row of zeros. FRI folds once in
  // each layer, down to a constant.
  explicit Forger(const StarkLayout& layout);

  // Whether the nonce does the work, and draws only the points that match.
  bool passes(uint64_t nonce) const;
  Proof proof_with(uint64_t nonce) const;

 private:
  using Levels = std::vector<std::vector<Digest>>;  // Of a Merkle tree, from the leaves up.

  void commit_zeros(size_t n_columns);
  void choose_samples(const CirclePoint<QM31>& point);
  void commit_layers(std::vector<QM31> coefficients);
  std::vector<QM31> quotient_of(const Samples& samples, const CirclePoint<QM31>& point,
                                const QM31& coefficient) const;
  std::vector<uint32_t> queries_of(uint64_t nonce) const;

  const StarkLayout& layout_;
  uint32_t n_rows_;
  Proof proof_;
  Channel channel_;
  std::vector<Levels> trees_;
  std::vector<std::vector<QM31>> layers_;
  std::vector<Levels> layer_trees_;
};

Forger::Forger(const StarkLayout& layout)
    : layout_(layout),
      n_rows_(1U << layout.log_lifted_rows),
      proof_{shape_of(layout, air_digest(*layout.air))},
      channel_(open_channel(proof_.shape, {})) {
  commit_zeros(layout.trees[kFixedTree].size());
  commit_zeros(layout.trees[kMainTree].size());
  channel_.draw_qm31();  // One constraint needs no coefficient.
  commit_zeros(layout.trees.back().size());
  const CirclePoint<QM31> point = draw_point(channel_);
  choose_samples(point);
  mix_samples(channel_, proof_.stark.samples);
  commit_layers(
      interpolate(quotient_of(proof_.stark.samples, point, channel_.draw_qm31()), n_rows_));
}

void Forger::commit_zeros(size_t n_columns) {
  const Digest leaf = hash_row(channel_.hash(), std::vector<M31>(n_columns));
  trees_.push_back(merkle_levels(channel_.hash(), std::vector(1U << layout_.log_leaves(), leaf)));
  channel_.mix_root(proof_.stark.roots.emplace_back(trees_.back().back().front()));
}

std::vector<QM31> Forger::quotient_of(const Samples& samples, const CirclePoint<QM31>& point,
                                      const QM31& coefficient) const {
  std::vector<QM31> word(1U << layout_.log_leaves());
  for (const PointQuotient& quotient : point_quotients(layout_, samples, point, coefficient)) {
    for (uint32_t i = 0; i < word.size(); ++i) {
      const auto [x, y] = point_at(layout_.log_leaves(), i);
      word[i] = word[i] +
                quotient.lines.numerator({}, y) * inverse(kOne * quotient.lines.denominator(x, y));
    }
  }
  return word;
}

// The quotient is linear in a sample over CM31, so one line of samples matches a further point. Two
// columns' samples from that line reach any value of the composition.
void Forger::choose_samples(const CirclePoint<QM31>& point) {
  Samples& samples = proof_.stark.samples;
  for (const std::vector<ColumnShape>& tree : layout_.trees) {
    samples.emplace_back();
    for (const ColumnShape& column : tree) samples.back().emplace_back(column.mask.size());
  }
  const auto miss_of = [&](const QM31& sample) {
    samples.back()[0] = {sample};
    const std::vector<QM31> word = quotient_of(samples, point, kOne);
    const CirclePoint<M31> further = point_at(layout_.log_leaves(), n_rows_);
    return word[n_rows_] - evaluate(interpolate(word, n_rows_), further, true);
  };
  const QM31 u = qm31_basis(2);
  const QM31 matching = kOne - u * miss_of(kOne) * inverse(miss_of(u));
  const QM31 vanishing = double_repeatedly(point, layout_.log_lifted_rows - 1).x;
  const QM31 scales = inverse(vanishing * matching);
  samples.back()[0] = {matching * scales.low()};
  samples.back()[2] = {matching * scales.high()};
}

void Forger::commit_layers(std::vector<QM31> coefficients) {
  for (const FriLayerShape& shape : fri_layers(layout_.log_lifted_rows, layout_.settings)) {
    std::vector<QM31>& layer = layers_.emplace_back();
    std::vector<Digest> leaves;
    for (uint32_t i = 0; i < 1U << shape.log_size; ++i) {
      const CirclePoint<M31> point =
          shape.is_circle ? point_at(shape.log_size, i) : point_at(shape.log_size + 1, 2 * i);
      layer.push_back(evaluate(coefficients, point, shape.is_circle));
      leaves.push_back(hash_row(channel_.hash(), layer.back().coordinates));
    }
    layer_trees_.push_back(merkle_levels(channel_.hash(), std::move(leaves)));
    proof_.stark.fri_layers.push_back({.root = layer_trees_.back().back().front()});
    channel_.mix_root(proof_.stark.fri_layers.back().root);
    const QM31 alpha = channel_.draw_qm31();
    for (size_t i = 0; i < coefficients.size() / 2; ++i) {
      coefficients[i] = (coefficients[2 * i] + coefficients[2 * i + 1] * alpha) * M31{2};
    }
    coefficients.resize(coefficients.size() / 2);
  }
  channel_.mix_qm31s(coefficients);
  proof_.stark.last_layer = std::move(coefficients);
}

std::vector<uint32_t> Forger::queries_of(uint64_t nonce) const {
  Channel channel = channel_;
  channel.mix_u64(nonce);
  return draw_queries(channel, layout_.log_leaves(), layout_.settings.n_queries);
}

bool Forger::passes(uint64_t nonce) const {
  return channel_.accepts_nonce(layout_.settings.pow_bits, nonce) &&
         queries_of(nonce).back() <= n_rows_;
}

Proof Forger::proof_with(uint64_t nonce) const {
  Proof proof = proof_;
  StarkProof& stark = proof.stark;
  stark.nonce = nonce;
  std::vector<uint32_t> queries = queries_of(nonce);
  for (size_t tree = 0; tree < trees_.size(); ++tree) {
    const size_t n_columns = layout_.trees[tree].size();
    stark.queried_values.emplace_back(n_columns, std::vector<M31>(queries.size()));
    stark.witnesses.emplace_back();
    if (n_columns > 0) stark.witnesses.back() = witness_of(trees_[tree], 0, queries);
  }
  for (size_t i = 0; i < layers_.size(); ++i) {
    append_siblings(stark.fri_layers[i].values, layers_[i], queries);
    queries = blocks_of(queries, 1);
    stark.fri_layers[i].witness = witness_of(layer_trees_[i], 1, queries);
  }
  return proof;
}

// No element of M31 has the square -1.
air::Definition impossible_air(size_t n_samples) {
  return air::air_of_tables(R"({"name": "t", "columns": ["a"], "let": {"sum": ")" +
                            air::repeat("shift(a, #)", n_samples, " + ") +
                            R"("}, "constraints": ["sum * sum + 1"]})");
}

struct Attack {
  double work_bits = 0;  // The log of the mean number of nonces for a forgery.
  uint32_t printed_bits = 0;
};

Attack attack(uint32_t log_rows, size_t n_samples, const Settings& settings) {
  constexpr int kForgeries = 24;
  const air::Definition air = impossible_air(n_samples);
  const StarkLayout layout = make_layout(air, std::vector{log_rows}, settings);
  const Forger forger(layout);
  Attack result;
  uint64_t nonce = 0;
  for (int i = 0; i < kForgeries; ++i, ++nonce) {
    while (!forger.passes(nonce)) ++nonce;
    const Proof proof = forger.proof_with(nonce);
    Trusted trusted = trust(air, proof);
    result.printed_bits = verify_proof(trusted, proof).bits;
    trusted.min_security_bits = result.printed_bits + 1;
    EXPECT_THAT(verdict(trusted, proof), HasSubstr(" of security"));
  }
  result.work_bits = std::log2(static_cast<double>(nonce) / kForgeries);
  return result;
}

TEST(Forger, WorksAtLeastAsHardAsTheVerifierSays) {
  for (const uint32_t log_rows : {1, 2, 3}) {
    for (const size_t n_samples : {1, 2, 3, 4, 8}) {
      if (n_samples > size_t{1} << log_rows) continue;
      for (const Settings& settings : {Settings{.pow_bits = 2, .n_queries = 10},
                                       Settings{.pow_bits = 1, .n_queries = 5, .log_blowup = 2},
                                       Settings{Hash::kBlake2sM31, 4, 7}}) {
        SCOPED_TRACE(fmt::format("2^{} rows, {} samples, {} queries", log_rows, n_samples,
                                 settings.n_queries));
        const auto [work_bits, printed_bits] = attack(log_rows, n_samples, settings);
        EXPECT_GE(work_bits, printed_bits);
        const double matched = (1 + std::exp2(-1.0 * log_rows)) / (1U << settings.log_blowup);
        EXPECT_NEAR(work_bits, settings.pow_bits - settings.n_queries * std::log2(matched), 1);
      }
    }
  }
}

TEST(Forger, BeatsStwosMeasureUnlessTheTableIsLifted) {
  Settings settings{.pow_bits = 1, .n_queries = 12};
  EXPECT_LT(attack(1, 2, settings).work_bits, 7);
  settings.log_lifting = 6;
  const Attack lifted = attack(1, 2, settings);
  EXPECT_EQ(lifted.printed_bits, 11);
  EXPECT_GE(lifted.work_bits, lifted.printed_bits);
}

}  // namespace
}  // namespace gyre::circle
