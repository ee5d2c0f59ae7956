#pragma once

#include <span>
#include <vector>

#include "gyre/shard/rank.hpp"

namespace gyre::shard {

// Tables over BabyBear with their columns laid end to end, and cut into columns of one height.
// Tables are added by falling height. One shorter than a chunk is spread out over it with zeros.
class StackedMatrix {
 public:
  struct Part {
    ConstMatrixView stacked{};
    ConstMatrixView repeated{};  // The same, but a short table fills its chunk with copies.
  };

  StackedMatrix(Rank& rank, uint32_t log_chunk, uint32_t log_rows, uint32_t n_columns);

  // A table is some ranges of columns, side by side.
  void add(Rank& rank, std::span<const TraceView> ranges, uint32_t log_rows);
  // Fills the rest with zeros.
  void finish(Rank& rank);

  ConstMatrixView view() const {
    return {cells_.data(), size_t{1} << log_rows_, n_columns_, log_rows_};
  }
  const Part& part(size_t index) const { return parts_[index]; }

 private:
  void lift(Rank& rank, ConstMatrixView table, bool repeats, MatrixView out) const;

  uint32_t log_chunk_;
  uint32_t log_rows_;
  uint32_t n_columns_;
  Buffer<uint32_t> cells_;
  size_t n_used_ = 0;
  std::vector<Part> parts_;
  std::vector<Matrix> repeated_;
};

}  // namespace gyre::shard
