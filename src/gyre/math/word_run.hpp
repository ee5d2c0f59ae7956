#pragma once

// What a device gathers for the host.

#include "gyre/math/row_order.hpp"

namespace gyre {

// Several rows that one number names, so that the host need not list them. By default, just row 0.
class RowWalk {
 public:
  RowWalk() = default;

  // The first 2^log_rows rows, in bit-reversed order.
  static RowWalk reversed_block(uint32_t log_rows) { return RowWalk(log_rows); }
  // The siblings from that row up to the root, in a heap whose layer of n nodes starts at row n and
  // pairs the halves of the one below.
  static RowWalk path_from(uint32_t row) { return RowWalk(kPath | row); }

  GYRE_HD uint32_t n_rows() const { return is_path() ? floor_log2(code_ - kPath) : 1U << code_; }

  GYRE_HD uint32_t row(uint32_t step) const {
    if (!is_path()) return reverse_bits(step, code_);
    const uint32_t n_nodes = 1U << (n_rows() - step);
    return n_nodes + ((code_ & (n_nodes - 1)) ^ (n_nodes / 2));
  }

 private:
  static constexpr uint32_t kPath = 1U << 31;

  explicit RowWalk(uint32_t code) : code_(code) {}
  GYRE_HD bool is_path() const { return code_ >= kPath; }

  uint32_t code_ = 0;  // One word, since a GPU reads its list of runs from the host's memory.
};

// Rows of a matrix, one after another. Each is `count` words, `stride` apart.
struct WordRun {
  const uint32_t* first;
  size_t stride;
  uint32_t count;
  RowWalk rows;

  GYRE_HD size_t n_words() const { return size_t{count} * rows.n_rows(); }
  GYRE_HD const uint32_t* row(uint32_t step) const { return first + rows.row(step); }
};

}  // namespace gyre
