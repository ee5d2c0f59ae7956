
#include <algorithm>

#include "gyre/math/hash.hpp"
#include "tests/engine/every_backend.hpp"

namespace gyre::test {
namespace {

constexpr Hash kHashes[] = {Hash::kBlake2s, Hash::kBlake2sM31, Hash::kPoseidon252};

std::string label(Hash hash) { return fmt::format("hash {}", static_cast<uint32_t>(hash)); }

// Poseidon252 is a hundred times as slow as the others.
uint32_t log_tall_for(Hash hash) { return hash == Hash::kPoseidon252 ? 8 : 13; }

Columns as_columns(const std::vector<Digest>& digests) {
  Columns columns(kDigestWords);
  for (const Digest& digest : digests) {
    for (size_t i = 0; i < kDigestWords; ++i) columns[i].push_back(digest[i]);
  }
  return columns;
}

Digest random_digest(Random& random, Hash hash) {
  Digest digest;
  for (uint32_t& word : digest)
    word = hash == Hash::kBlake2sM31 ? random.m31().value : random.word();
  if (hash == Hash::kPoseidon252) digest.back() >>= 5;
  return digest;
}

std::vector<Digest> random_digests(Random& random, Hash hash, uint32_t log_count) {
  std::vector<Digest> digests(size_t{1} << log_count);
  for (Digest& digest : digests) digest = random_digest(random, hash);
  return digests;
}

// A matrix's number of columns and log height.
using Shape = std::pair<size_t, uint32_t>;

testing::AssertionResult hashes_rows(Ops& ops, Random& random, Hash hash,
                                     const std::vector<Shape>& shapes) {
  const uint32_t log_rows = shapes.back().second;
  std::vector<Matrix> matrices;
  std::vector<ConstMatrixView> views;
  std::vector<std::vector<M31>> rows(size_t{1} << log_rows);
  for (const auto& [n_columns, log_height] : shapes) {
    const Columns columns = random.columns(n_columns, log_height);
    views.push_back(matrices.emplace_back(upload(ops, columns)).view());
    for (const Column& column : reference::lift(columns, log_rows)) {
      for (size_t row = 0; row < rows.size(); ++row) rows[row].push_back({column[row]});
    }
  }
  std::vector<Digest> expected(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) expected[row] = hash_row(hash, rows[row]);
  Matrix out(ops.pool(), kDigestWords, log_rows);
  ops.hash_rows({hash}, views, out.view());
  return holds(ops, out.view(), as_columns(expected)) << ", for " << testing::PrintToString(shapes);
}

TEST_P(EveryBackend, HashesRowsOfEveryWidthAndHeight) {
  for (const Hash hash : kHashes) {
    SCOPED_TRACE(label(hash));
    for (const size_t width : {1, 7, 8, 9, 15, 16, 17, 24, 25, 31, 32, 33, 100}) {
      ASSERT_TRUE(hashes_rows(ops(), random_, hash, {{width, 5}}));
    }
    for (const uint32_t log_rows : {1U, 2U, 3U, 4U, 6U, log_tall_for(hash)}) {
      ASSERT_TRUE(hashes_rows(ops(), random_, hash, {{19, log_rows}}));
    }
  }
}

TEST_P(EveryBackend, HashesRowsOfMixedHeights) {
  for (const Hash hash : kHashes) {
    SCOPED_TRACE(label(hash));
    ASSERT_TRUE(hashes_rows(ops(), random_, hash, {{16, 1}, {16, 2}, {16, 5}}));
    ASSERT_TRUE(hashes_rows(ops(), random_, hash, {{15, 2}, {1, 3}, {1, 3}, {15, 4}, {1, 6}}));
    ASSERT_TRUE(hashes_rows(ops(), random_, hash, {{17, 1}, {33, 7}, {2, log_tall_for(hash)}}));
    for (int trial = 0; trial < (hash == Hash::kPoseidon252 ? 4 : 40); ++trial) {
      std::vector<Shape> shapes(2 + random_.below(4));
      for (Shape& shape : shapes) shape = {1 + random_.below(20), 1 + random_.below(8)};
      std::ranges::sort(shapes, {}, &Shape::second);
      ASSERT_TRUE(hashes_rows(ops(), random_, hash, shapes));
    }
  }
}

TEST_P(EveryBackend, HashesRowsInPartsWithTheStatesInPlace) {
  for (const Hash hash : kHashes) {
    const Matrix first = upload(ops(), random_.columns(51, 5));
    const Matrix taller = upload(ops(), random_.columns(18, 6));
    Matrix whole(ops().pool(), kDigestWords, 6);
    ops().hash_rows({hash}, std::array{first.view(), taller.view()}, whole.view());

    Matrix states(ops().pool(), n_state_words(hash), 5);
    const ConstMatrixView resumed = states.view();
    ops().hash_rows({hash, 0, false}, std::array{first.view().columns(0, 16)}, states.view());
    ops().hash_rows({hash, 16, false}, std::array{resumed, first.view().columns(16, 32)},
                    states.view());
    Matrix out(ops().pool(), kDigestWords, 6);
    ops().hash_rows({hash, 48}, std::array{resumed, first.view().columns(48, 3), taller.view()},
                    out.view());
    EXPECT_EQ(ops().download(out.view()), ops().download(whole.view())) << label(hash);
  }
}

TEST_P(EveryBackend, HashesFourValuesToALeaf) {
  for (const Hash hash : kHashes) {
    for (const uint32_t log_rows : {2U, 3U, 4U, 5U, 6U, 7U, log_tall_for(hash)}) {
      const Columns values = random_.columns(4, log_rows);
      std::vector<Digest> expected;
      for (size_t first = 0; first < values[0].size(); first += 4) {
        std::array<M31, 16> leaf{};
        for (size_t i = 0; i < leaf.size(); ++i) leaf[i] = qm31_at(values, first + i / 4)[i % 4];
        expected.push_back(hash_row(hash, leaf));
      }
      Matrix out(ops().pool(), kDigestWords, log_rows - 2);
      ops().hash_quads(hash, upload(ops(), values).view(), out.view());
      ASSERT_TRUE(holds(ops(), out.view(), as_columns(expected))) << label(hash);
    }
  }
}

TEST_P(EveryBackend, HashesLayersOfNeighboursAndOfTwins) {
  for (const Hash hash : kHashes) {
    for (const uint32_t log_rows : {1U, 2U, 3U, 4U, 5U, 6U, log_tall_for(hash)}) {
      const std::vector<Digest> children = random_digests(random_, hash, log_rows);
      const Matrix in = upload(ops(), as_columns(children));
      for (const uint32_t gap : {0U, 1U}) {
        std::vector<Digest> expected;
        for (size_t i = 0; i < children.size(); i += 1 + gap) {
          expected.push_back(hash_pair(hash, children[i], children[i + gap]));
        }
        Matrix out(ops().pool(), kDigestWords, log_rows - gap);
        ops().hash_layer(hash, in.view(), out.view());
        ASSERT_TRUE(holds(ops(), out.view(), as_columns(expected))) << label(hash) << ", " << gap;
      }
    }
  }
}

TEST_P(EveryBackend, FillsAHeapFromItsLeaves) {
  for (const Hash hash : kHashes) {
    const uint32_t log_tallest = hash == Hash::kPoseidon252 ? 11 : 18;
    for (const uint32_t log_rows : {1U, 2U, 3U, 5U, 6U, 10U, log_tallest}) {
      SCOPED_TRACE(fmt::format("{}, 2^{} rows", label(hash), log_rows));
      std::vector<Digest> nodes = random_digests(random_, hash, log_rows);
      Matrix heap = upload(ops(), as_columns(nodes));
      for (size_t i = nodes.size() / 2; --i > 0;) {
        nodes[i] = hash_pair(hash, nodes[2 * i], nodes[2 * i + 1]);
      }
      const uint32_t log_roots = (heap.view().log_rows - 1) / 2;
      ASSERT_EQ(ops().hash_heap(hash, heap.view(), log_roots),
                std::vector(nodes.begin() + (1 << log_roots), nodes.begin() + (2 << log_roots)));
      ASSERT_TRUE(holds(ops(), heap.view(), as_columns(nodes)));
    }
  }
}

uint64_t least_nonce(const GrindJob& job) {
  const auto lowest_word = [&job](uint32_t low, uint32_t high) {
    if (job.hash == Hash::kPoseidon252) return hash_pair(job.hash, job.seed, {low, high})[0];
    std::array<uint32_t, 10> message{};
    std::ranges::copy(job.seed, message.begin());
    message[8] = low;
    message[9] = high;
    return blake2s({reinterpret_cast<const char*>(message.data()), sizeof message},
                   job.hash == Hash::kBlake2sM31)[0];
  };
  for (uint32_t high = 0;; ++high) {
    for (uint32_t low = 0; low < 1U << job.log_block; ++low) {
      if (lowest_word(low, high) % (uint64_t{1} << job.n_bits) == 0)
        return uint64_t{high} << 32 | low;
    }
  }
}

TEST_P(EveryBackend, GrindsTheLeastNonce) {
  for (const Hash hash : kHashes) {
    for (const uint32_t n_bits : {0U, 1U, 3U, 6U, 7U, 8U, hash == Hash::kPoseidon252 ? 9U : 20U}) {
      const GrindJob job{hash, random_digest(random_, hash), n_bits, 14};
      ASSERT_EQ(ops().grind(job), least_nonce(job)) << label(hash) << ", " << n_bits << " bits";
    }
  }
}

TEST_P(EveryBackend, GrindingMovesToTheHighHalfAfterEachBlock) {
  for (const Hash hash : kHashes) {
    for (uint64_t nonce = 0; nonce >> 32 == 0;) {
      const GrindJob job{hash, random_digest(random_, hash), 12, 12};
      nonce = least_nonce(job);
      ASSERT_EQ(ops().grind(job), nonce) << label(hash);
    }
  }
}

class HugeCommitment : public BackendTest {};

GYRE_INSTANTIATE(HugeCommitment, testing::Values(Backend{"Gpu", Backend::Kind::kGpu}));

Digest root_of(Ops& ops, ConstMatrixView matrix) {
  Matrix heap(ops.pool(), kDigestWords, matrix.log_rows + 1);
  ops.hash_rows({Hash::kBlake2s}, {&matrix, 1}, heap.view().block(matrix.log_rows, 1));
  return ops.hash_heap(Hash::kBlake2s, heap.view(), 0)[0];
}

// An index of 32 bits would take the last column for the first. This needs 18 GiB, on the GPU
// and on the host.
TEST_P(HugeCommitment, ReachesCellsBeyondTwoToTheThirtySecond) {
  constexpr uint32_t kColumns = 513;
  constexpr uint32_t kLogRows = 23;
  constexpr uint32_t kLogCoefficients = 18;
  Random random;
  Columns coefficients = random.columns(kColumns, 1);
  for (Column& column : coefficients)
    column.resize(size_t{1} << kLogCoefficients, random.m31().value);
  const auto evaluate = [&](Ops& backend) {
    Matrix values(backend.pool(), kColumns, kLogRows);
    backend.transform(
        {.in = upload(backend, coefficients).view(), .evaluates = true, .out = values.view()});
    return values;
  };
  Matrix matrix = evaluate(ops());
  const Digest root = root_of(ops(), matrix.view());
  const std::unique_ptr<Ops> cpu = make_ops({"Cpu"});
  EXPECT_EQ(root, root_of(*cpu, evaluate(*cpu).view()));

  const MatrixView last_cell =
      matrix.view().columns(kColumns - 1, 1).block(0, (1U << kLogRows) - 1);
  const M31 value = reference::value_at(coefficients.back(),
                                        reference::domain_point(kLogRows, (1U << kLogRows) - 1));
  ASSERT_TRUE(holds(ops(), last_cell, {{value.value}}));
  const auto root_with = [&](M31 cell) {
    ops().import({.data = &cell.value, .n_rows = 1, .n_columns = 1, .order = RowOrder::kStored},
                 last_cell, [](uint32_t /*first*/, uint32_t /*count*/) {}, {});
    return root_of(ops(), matrix.view());
  };
  EXPECT_NE(root_with(value + M31{1}), root);
  EXPECT_EQ(root_with(value), root);
}

}  // namespace
}  // namespace gyre::test
