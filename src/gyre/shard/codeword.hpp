#pragma once

#include <array>
#include <span>

#include "gyre/shard/openings.hpp"

namespace gyre::shard {

// Reed-Solomon codewords of some columns over BabyBear, and their Poseidon2 tree. Leaf j covers the
// 2^log_fold rows that are j modulo the number of leaves. Both stay on the device, so that nothing
// is encoded twice.
class Codeword {
 public:
  // Each column holds the coefficients of a polynomial. If there is a `chunk_matrix`, they are its
  // products with the column's chunks instead.
  static Table encode(Rank& rank, ConstMatrixView columns, uint32_t log_size,
                      std::span<const BabyBear> chunk_matrix = {});

  Codeword(Rank& rank, Table encoded, uint32_t log_fold);

  const std::array<BabyBear, 8>& root() const { return root_; }

  Openings::Ticket request_rows(Openings& openings, uint32_t leaf) const;
  // From the leaf's sibling upward.
  Openings::Ticket request_path(Openings& openings, uint32_t leaf) const;

 private:
  // Rows and nodes are stored in bit-reversed order, as the FFT leaves them.
  Table values_;
  Table heap_;  // The layer of n nodes starts at row n.
  uint32_t log_fold_;
  std::array<BabyBear, 8> root_{};
};

}  // namespace gyre::shard
