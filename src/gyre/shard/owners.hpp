#pragma once

// FFTs in which each column goes whole to one rank, its *owner*. The ranks send as much as when
// they split every FFT, but make no passes over memory for its top layers.

#include <functional>
#include <span>
#include <vector>

#include "gyre/shard/table.hpp"

namespace gyre::shard {

// For each rank, its share of some columns.
std::vector<Piece> share_columns(const Rank& rank, size_t first, size_t count);

// How the ranks share some columns, a leg at a time: see pipeline.hpp.
class Owners {
 public:
  // A column's result has 2^log_rows rows. A rank takes at most `most` columns in a leg.
  Owners(const Rank& rank, size_t n_columns, uint32_t log_rows, size_t most);

  size_t n_legs() const { return divide_up(n_columns_, batch_); }
  size_t end_of(size_t leg) const { return std::min((leg + 1) * batch_, n_columns_); }
  std::vector<Piece> pieces_in(size_t leg) const {
    return share_columns(rank_, leg * batch_, end_of(leg) - leg * batch_);
  }

 private:
  const Rank& rank_;
  size_t n_columns_;
  size_t batch_;
};

// Whether the columns would keep the ranks about equally busy, in the scratch memory that they
// have.
bool suits_owners(const Rank& rank, TableView values, uint32_t log_rows);

// Takes values on the domain to those on the canonical domain of the result's height.
struct Extension {
  ConstPages values;
  Domain domain;
  Pages result;
  // If it is set, an owner first passes its columns through this.
  std::function<void(size_t first_column, MatrixView columns)> rewrite;
  size_t* n_arrived = nullptr;  // If it is set, it counts the result's complete columns.
};

// Short tables share legs. Each leg calls `meanwhile`, as Group::Overlap has it.
void extend_by_owners(
    Rank& rank, std::span<const Extension> extensions,
    const std::function<void()>& meanwhile = [] {});

}  // namespace gyre::shard
