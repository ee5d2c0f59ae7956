#pragma once

#include "gyre/circle/prover/commitment.hpp"

namespace gyre::circle {

// Some committed columns on their trace domain. Computing those again from their extensions costs
// two short FFTs, where keeping them costs half as much memory as the extensions.
class TraceValues {
 public:
  // It borrows those that are among the `kept` values, which are as Commitment's.
  TraceValues(shard::Rank& rank, const TreeColumns& extensions, std::vector<ColumnId> wanted,
              uint32_t log_blowup, const TreeColumns& kept = {});

  // Only the wanted columns may be read.
  TreeColumns trees() const;

 private:
  std::vector<shard::TableList> trees_;
};

}  // namespace gyre::circle
