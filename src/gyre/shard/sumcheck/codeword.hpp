#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "gyre/hal/arena.hpp"
#include "gyre/shard/openings.hpp"
#include "gyre/shard/sumcheck/stacked_matrix.hpp"

namespace gyre::shard {

// Reed-Solomon codewords of some columns over BabyBear, and their Poseidon2 tree. Leaf j covers the
// 2^log_fold rows that are j modulo the number of leaves. Temporary memory comes from `scratch` if
// there is one with room.
class Codeword {
 public:
  // Each column holds the coefficients of a polynomial.
  static Table encode(Rank& rank, ConstMatrixView columns, uint32_t log_size, uint32_t log_fold);
  // Here the coefficients are the matrix's products with each column's chunks. The columns must
  // outlive the result, which a lean tier computes again for its openings.
  static Table encode(Rank& rank, const StackedMatrix& columns,
                      std::span<const BabyBear> chunk_matrix, uint32_t log_size, uint32_t log_fold,
                      Arena* scratch);

  // It calls `meanwhile` once the hashing is queued, and before it waits for the root.
  Codeword(Rank& rank, Table encoded, uint32_t log_fold,
           const std::function<void()>& meanwhile = {}, Arena* scratch = nullptr);

  const std::array<BabyBear, 8>& root() const { return root_; }

  Openings::Ticket request_rows(Openings& openings, uint32_t leaf) const;
  // From the leaf's sibling upward.
  Openings::Ticket request_path(Openings& openings, uint32_t leaf) const;

 private:
  void hash_leaves(Rank& rank, MatrixView leaves, Arena* scratch = nullptr) const;
  // Gives every rank the lowest layer of `heap_`.
  void hash_shared_layers(Rank& rank, uint32_t log_leaves);

  // Rows and nodes are stored in bit-reversed order, as the FFT leaves them.
  Table values_;
  uint32_t log_fold_;
  // In each heap, the layer of n nodes starts at row n.
  Matrix shared_heap_;  // This rank's pages of the lowest layers, if the rows are split.
  Matrix heap_;         // The layers that every rank has whole.
  std::vector<ConstPages> shared_layers_;  // Those below `heap_`, from the leaves up.
  std::array<BabyBear, 8> root_{};
};

}  // namespace gyre::shard
