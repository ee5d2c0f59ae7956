#pragma once

// Searches for another whole run of a small witness: the same up to some row, and solved afresh
// from there. Unlike a repair it can take another branch, since it keeps nothing of the later rows.
//
// The author's inputs stay as they are: see repair.hpp.

#include <optional>
#include <vector>

#include "gyre/air/check/row_solver.hpp"

namespace gyre::air {

struct OtherRun {
  Cell origin;  // The rows before leave it open.
  Changes changes;
};

struct ShortRun {
  uint32_t n_rows = 0;
  uint32_t unbound_public = 0;
};

class Rerunner {
 public:
  // Whether that work allows a few whole runs. If not, the witness is too large to copy.
  static bool can_afford(const Variations& original, uint64_t most_work);

  Rerunner(Variations& original, uint64_t most_work);

  // Tries other values in each cell of the row that the rows before do not determine.
  std::optional<OtherRun> branch_off(uint32_t table, uint32_t row);
  // Tries the lower heights that the prover may choose, for one that leaves a public value unbound.
  std::optional<ShortRun> end_early(uint32_t table);

 private:
  bool is_output(uint32_t index);
  Balance pending_of(const std::vector<bool>& is_written);
  RowSolver::Step begin(uint32_t table, uint32_t row);
  bool finish(uint32_t table, RowSolver::Step step);
  std::vector<uint32_t> values_to_try(Cell cell);
  std::optional<uint32_t> unbound_public(uint32_t table);

  Rewrite rewrite_;
  Variations& variations_;
  Offers offers_;
  std::vector<RowSolver> solvers_;  // By table.
  std::vector<bool> outputs_;       // By public value.
};

}  // namespace gyre::air
