#pragma once

// The shape of a Stwo proof: its trees, and where their columns are sampled.

#include <span>
#include <vector>

#include "gyre/circle/expression_graph.hpp"
#include "gyre/circle/settings.hpp"

namespace gyre::circle {

struct ColumnShape {
  uint32_t log_rows = 0;
  std::vector<int32_t> mask;  // The row offsets at which it is sampled.
  uint32_t log_gap = 0;       // See hiding.hpp. `log_rows` is then the log of the size.

  // An offset in steps of the size's coset.
  int32_t steps_of(int32_t offset) const {
    return static_cast<int32_t>(static_cast<uint32_t>(offset) << log_gap);
  }
};

struct TreeLayout {
  Settings settings;  // With a number of queries, and the lifting size if it is needed.
  // The height of the FRI polynomial, to which every sampled column is lifted.
  uint32_t log_lifted_rows = 0;
  std::vector<std::vector<ColumnShape>> trees;  // The composition tree is last.

  uint32_t log_leaves() const { return log_lifted_rows + settings.log_blowup; }
  void add_composition_tree(uint32_t log_rows) {
    trees.emplace_back(8, ColumnShape{log_rows, {0}});
  }
};

// A tree that a caller has committed to.
struct TreeShape {
  std::vector<uint32_t> log_rows;  // Of each column.
  uint32_t log_leaves = 0;
};

inline uint32_t lifted_log_rows(const Settings& settings, uint32_t log_tallest) {
  return settings.log_lifting ? *settings.log_lifting - settings.log_blowup : log_tallest;
}

// Refuses a blowup or a lifting size that does not suit the tallest table.
void require_valid_lifting(const Settings& settings, uint32_t log_tallest);
// Also refuses a fold step and a last layer that are too large for that table.
void require_valid_folds(const Settings& settings, uint32_t log_tallest);

// Refuses a column that is missing or of another height, among those that the roots depend on.
void require_columns(std::span<const TreeShape> trees, std::span<const GraphComponent> components,
                     size_t index, std::span<const uint32_t> roots);

// There must be a tree, and the components must be well-formed. Refuses all that Stwo's prover or
// verifier would fail on.
TreeLayout make_tree_layout(const Settings& settings, std::span<const TreeShape> trees,
                            std::span<const GraphComponent> components, bool samples_all_of_tree_0);

}  // namespace gyre::circle
