#include "gyre/circle/tree_layout.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/circle/graph_rules.hpp"
#include "gyre/math/circle.hpp"

namespace gyre::circle {
namespace {

// Only tree 0 has its queries moved to its own height, and only if there is no lifting size.
void require_level_trees(const TreeLayout& layout, std::span<const TreeShape> trees) {
  for (size_t i = layout.settings.log_lifting ? 0 : 1; i < trees.size(); ++i) {
    if (trees[i].log_rows.empty() || trees[i].log_leaves == layout.log_leaves()) continue;
    fail_input(
        "tree {} has 2^{} leaves, but the proof's queries need 2^{}: give every tree and the "
        "proof one lifting size",
        i, trees[i].log_leaves, layout.log_leaves());
  }
}

// Components share the columns of tree 0, which are sampled once if at all.
void place_in_tree_0(TreeLayout& layout, uint32_t column) {
  ColumnShape& shape = layout.trees[0][column];
  if (shape.log_rows > layout.log_lifted_rows) {
    fail_input("column {} of tree 0 is to be sampled, but its 2^{} rows need a lifting size of {}",
               column, shape.log_rows, shape.log_rows + layout.settings.log_blowup);
  }
  shape.mask = {0};
}

// Stwo lists the other trees' masks in the order of the components, wherever their columns lie.
void place_masks(TreeLayout& layout, std::span<const GraphComponent> components) {
  std::vector<size_t> n_placed(layout.trees.size());
  for (size_t i = 0; i < components.size(); ++i) {
    for (size_t k = 0; k < components[i].columns.size(); ++k) {
      const auto [tree, column] = components[i].columns[k];
      const std::vector<int32_t>& mask = components[i].graph.masks[k];
      if (tree == 0) {
        if (mask != std::vector{0}) {
          fail_input("{} samples tree 0 at other offsets than 0",
                     describe_component(components, i));
        }
        place_in_tree_0(layout, column);
      } else if (const size_t next = n_placed[tree]++; next < layout.trees[tree].size()) {
        layout.trees[tree][next].mask = mask;
      }
    }
  }
  for (size_t tree = 1; tree < layout.trees.size(); ++tree) {
    if (n_placed[tree] == layout.trees[tree].size()) continue;
    fail_input("tree {} has {} columns, but the components have {} there", tree,
               layout.trees[tree].size(), n_placed[tree]);
  }
}

void require_own_masks(const TreeLayout& layout, std::span<const GraphComponent> components) {
  for (size_t i = 0; i < components.size(); ++i) {
    for (size_t k = 0; k < components[i].columns.size(); ++k) {
      const auto [tree, column] = components[i].columns[k];
      if (layout.trees[tree][column].mask == components[i].graph.masks[k]) continue;
      fail_input("{} is out of order: list the components as their columns lie in tree {}",
                 describe_component(components, i), tree);
    }
  }
}

uint32_t log_rows_of(std::span<const TreeShape> trees, std::span<const GraphComponent> components,
                     size_t index, ColumnId id) {
  if (id.tree >= trees.size() || id.column >= trees[id.tree].log_rows.size()) {
    fail_input("{} needs column {} of tree {}, which is not committed",
               describe_component(components, index), id.column, id.tree);
  }
  return trees[id.tree].log_rows[id.column];
}

}  // namespace

void require_valid_lifting(const Settings& settings, uint32_t log_tallest) {
  const uint32_t least_lifting = log_tallest + settings.log_blowup;
  if (least_lifting > kMaxLogDomainSize) {
    fail_input("with a log blowup of {} the limit is 2^{} rows, not 2^{}", settings.log_blowup,
               kMaxLogDomainSize - settings.log_blowup, log_tallest);
  }
  const uint32_t log_lifting = settings.log_lifting.value_or(least_lifting);
  if (log_lifting < least_lifting) {
    fail_input("the log lifting size is {}, but the tallest table and the blowup need {}",
               log_lifting, least_lifting);
  }
}

void require_valid_folds(const Settings& settings, uint32_t log_tallest) {
  require_valid_lifting(settings, log_tallest);
  const uint32_t log_rows = lifted_log_rows(settings, log_tallest);
  if (settings.fold_step + settings.log_last_layer > log_rows) {
    fail_input("the fold step {} and the log last layer {} add up to more than the log height {}",
               settings.fold_step, settings.log_last_layer, log_rows);
  }
}

void require_columns(std::span<const TreeShape> trees, std::span<const GraphComponent> components,
                     size_t index, std::span<const uint32_t> roots) {
  const GraphComponent& component = components[index];
  const std::vector<bool> is_read = nodes_under(component.graph, roots);
  for (size_t id = 0; id < is_read.size(); ++id) {
    const GraphNode& node = component.graph.nodes[id];
    if (!is_read[id] || node.op != GraphNode::Op::kCell) continue;
    const ColumnId column = component.columns[node.operands[0]];
    const uint32_t log_rows = log_rows_of(trees, components, index, column);
    if (log_rows == component.log_rows) continue;
    fail_input("{} has 2^{} rows, but column {} of tree {} has 2^{}",
               describe_component(components, index), component.log_rows, column.column,
               column.tree, log_rows);
  }
}

TreeLayout make_tree_layout(const Settings& settings, std::span<const TreeShape> trees,
                            std::span<const GraphComponent> components,
                            bool samples_all_of_tree_0) {
  settings.validate();
  settings.require_number_of_queries();
  if (components.empty()) fail_input("there are no components");
  const uint32_t log_tallest =
      std::ranges::max_element(components, {}, &GraphComponent::log_rows)->log_rows;
  require_valid_folds(settings, log_tallest);
  for (size_t i = 0; i < components.size(); ++i) {
    for (const ColumnId id : components[i].columns) log_rows_of(trees, components, i, id);
    require_columns(trees, components, i, components[i].graph.constraints);
  }

  TreeLayout layout{settings, lifted_log_rows(settings, log_tallest)};
  for (const TreeShape& tree : trees) {
    std::vector<ColumnShape>& columns = layout.trees.emplace_back();
    for (const uint32_t log_rows : tree.log_rows) columns.push_back({log_rows});
  }
  place_masks(layout, components);
  for (uint32_t i = 0; samples_all_of_tree_0 && i < layout.trees[0].size(); ++i) {
    place_in_tree_0(layout, i);
  }
  require_own_masks(layout, components);
  require_level_trees(layout, trees);
  layout.add_composition_tree(log_tallest);
  return layout;
}

}  // namespace gyre::circle
