// Plans for proofs of a caller's own trees.

#include <algorithm>
#include <bit>
#include <deque>

#include "gyre/base/fail.hpp"
#include "gyre/circle/driver/driver.hpp"
#include "gyre/circle/driver/tree_state.hpp"
#include "gyre/circle/graph_rules.hpp"
#include "gyre/hal/stand_in.hpp"

namespace gyre::circle {
namespace {

using detail::TreeRecord;

// For a stand-in, which never reads them.
std::vector<LooseColumn> unread_columns(std::span<const uint32_t> log_rows) {
  std::vector<LooseColumn> columns;
  for (const uint32_t log : log_rows) {
    columns.push_back({static_cast<const uint32_t*>(StandInPool::address()), size_t{1} << log});
  }
  return columns;
}

// Each list goes in after its length, so that no two proofs get the same details.
void add_details(runtime::ProofShape& shape, std::span<const uint32_t> words) {
  shape.details.push_back(static_cast<uint32_t>(words.size()));
  shape.details.insert(shape.details.end(), words.begin(), words.end());
}

void add_tree(runtime::ProofShape& shape, const TreeRecord& tree, bool has_values = false) {
  for (const uint32_t log_rows : tree.shape.log_rows) shape.tables.push_back({log_rows, 1});
  std::vector<uint32_t> words{static_cast<uint32_t>(tree.shape.log_rows.size()),
                              tree.shape.log_leaves, has_values ? 1U : 0U};
  for (const auto& [strategy, n_columns] : tree.history) {
    shape.committed.push_back(strategy);
    words.push_back(static_cast<uint32_t>(n_columns));
  }
  add_details(shape, words);
  add_details(shape, tree.witness_details);
  shape.array_bytes += tree.array_bytes;
}

runtime::ProofShape shape_of(const Device& device, const Settings& settings, uint32_t log_leaves,
                             std::span<const Tree> committed,
                             std::span<const GraphComponent> components) {
  runtime::ProofShape shape = shape_under(settings, log_leaves - settings.log_blowup);
  for (const Tree& tree : committed) {
    add_tree(shape, state_of(tree), !state_of(tree).parts.front().values.columns().empty());
  }
  for (const GraphComponent& component : components) {
    std::vector words{caches_of(device).front().number_of(component.graph), component.log_rows};
    for (const auto [tree, column] : component.columns) words.insert(words.end(), {tree, column});
    add_details(shape, words);
    runtime::TableShape& copies =
        shape.tables.emplace_back(runtime::TableShape{component.log_rows});
    for (const std::vector<int32_t>& mask : component.graph.masks) {
      copies.n_columns += std::max<size_t>(mask.size(), 1) - 1;
    }
  }
  return shape;
}

// Where the extensions do not all fit, those of the shortest tables may. They are then not computed
// again each time that they are read.
void plan_with_short_tables_resident(runtime::Ranks& ranks, const runtime::Task& task) {
  constexpr uint32_t kMostHeightsTried = 8;
  shard::Strategy strategy = runtime::plan(ranks, task);
  if (strategy.tier != MemoryTier::kRecomputed || ranks.device().options.tier) return;
  for (uint32_t drop = 1; drop <= kMostHeightsTried && drop < task.shape.log_height; ++drop) {
    strategy.log_resident_rows = task.shape.log_height - drop;
    if (runtime::fits(ranks, task, strategy)) return ranks.follow(strategy);
  }
}

// The end of a proof whose components are unknown: it has no constraints, and samples every column.
void dry_run_opening(shard::Rank& rank, Settings settings, uint32_t log_leaves,
                     const std::vector<const Commitment*>& trees) {
  settings.fold_step = 1;
  settings.log_last_layer = 0;
  TreeLayout layout{settings, log_leaves - settings.log_blowup};
  for (const Commitment* tree : trees) {
    std::vector<ColumnShape>& columns = layout.trees.emplace_back();
    for (const shard::TableView& column : tree->extensions.columns()) {
      columns.push_back({column.log_rows() - settings.log_blowup, {0}});
    }
  }
  layout.add_composition_tree(layout.log_lifted_rows);
  const GraphComponent zero{.log_rows = layout.log_lifted_rows,
                            .graph = {.nodes = {GraphNode{}}, .constraints = {0}}};
  ProgramCache programs;
  Channel channel(settings.hash);
  prove_graphs(rank, programs, layout, trees, {&zero, 1}, {}, channel, nullptr);
}

// A few hundred columns that hold so many cells, and are no shorter than the tree's.
TreeRecord guessed_tree(const TreeRecord& tree, size_t n_cells) {
  constexpr uint32_t kLogColumns = 8;
  constexpr size_t kMostColumns = 4096;
  const Settings& settings = tree.settings;
  const uint32_t log_most = settings.log_lifting.value_or(kMaxLogDomainSize) - settings.log_blowup;
  const auto log_cells = static_cast<uint32_t>(std::bit_width(n_cells >> kLogColumns));
  const uint32_t log_rows =
      std::min(log_most, std::max(std::ranges::max(tree.shape.log_rows), log_cells));
  TreeRecord guess{tree.device, settings};
  guess.add_columns(std::min(divide_up(n_cells, size_t{1} << log_rows), kMostColumns), log_rows);
  return guess;
}

// The trees that follow the committed ones. Their shapes are added to `shapes`.
std::vector<TreeRecord> further_trees(const Device& device, const Settings& settings,
                                      const ProofOutline& outline, std::vector<TreeShape>& shapes) {
  std::vector<TreeRecord> further;
  const auto add = [&](const auto& fill) {
    fill(further.emplace_back(TreeRecord{device, settings}));
    shapes.push_back(further.back().shape);
  };
  for (const auto& heights : outline.log_rows) {
    add([&](TreeRecord& tree) {
      for (const uint32_t log_rows : heights) tree.add_columns(1, log_rows);
    });
  }
  for (const witness::Witness& witness : outline.witnesses) {
    add([&](TreeRecord& tree) { tree.add_witness(witness); });
  }
  if (outline.adds_lookups) {
    add([&](TreeRecord& tree) { record_lookups(tree, shapes, outline.components); });
  }
  return further;
}

}  // namespace

void plan_outline(runtime::Ranks& ranks, const Device& device, const Settings& settings,
                  const ProofOutline& outline) {
  const auto& [committed, log_rows, adds_lookups, components, samples_all, witnesses] = outline;
  std::vector<TreeShape> shapes = shapes_of(committed, device, settings);
  const size_t n_of_traces = log_rows.size() + witnesses.size();
  const std::vector<TreeRecord> further = further_trees(device, settings, outline, shapes);
  std::optional<TreeLayout> layout;
  if (!components.empty()) layout = make_tree_layout(settings, shapes, components, samples_all);
  const uint32_t log_leaves = layout
                                  ? layout->log_leaves()
                                  : std::ranges::max(shapes, {}, &TreeShape::log_leaves).log_leaves;
  if (log_leaves == 0) fail_input("the outline has neither columns nor components");

  runtime::Task task{shape_of(device, settings, log_leaves, committed, components)};
  for (const TreeRecord& tree : further) add_tree(task.shape, tree);
  add_details(task.shape, std::array{adds_lookups ? 1U : 0U, samples_all ? 1U : 0U});
  task.can_remake_tables = !witnesses.empty();
  task.script = [&](const Device& /*stand_in*/, runtime::Ranks& idle) {
    idle.run([&](shard::Rank& rank) {
      ProgramCache programs = caches_of(device).front().for_stand_in();
      std::vector<const Commitment*> trees = parts_of(outline.committed, rank);
      std::deque<Commitment> own;
      for (size_t i = 0; i < further.size(); ++i) {
        CommitmentBuilder builder(settings);
        if (i < outline.log_rows.size()) {
          add_columns(rank, builder, unread_columns(outline.log_rows[i]), outline.adds_lookups);
        } else if (i < n_of_traces) {
          add_witness(rank, builder, outline.witnesses[i - outline.log_rows.size()],
                      outline.adds_lookups);
        } else {
          add_lookups(rank, builder, programs, trees, take_values(trees, outline.committed.size()),
                      outline.components);
        }
        trees.push_back(&own.emplace_back(builder.commit(rank, further[i].shape.log_leaves)));
      }
      if (!layout) return dry_run_opening(rank, settings, log_leaves, trees);
      Channel channel(settings.hash);
      prove_graphs(rank, programs, *layout, trees, outline.components, {}, channel, nullptr);
    });
  };
  plan_with_short_tables_resident(ranks, task);
}

void plan_step(runtime::Ranks& ranks, detail::TreeBuilderState& builder, const Step& step) {
  const TreeRecord& tree = step.after;
  const size_t n_cells = tree.n_cells();
  if (n_cells == 0) return;
  const size_t n_all = std::max(builder.n_expected_cells.value_or(2 * n_cells), n_cells);
  // More than the memory has bytes would only make the dry runs long.
  const TreeRecord later = guessed_tree(tree, std::min(n_all - n_cells, runtime::room_of(ranks)));
  uint32_t log_leaves = std::max(tree.shape.log_leaves, later.shape.log_leaves);
  for (const Tree& earlier : step.earlier) {
    log_leaves = std::max(log_leaves, state_of(earlier).shape.log_leaves);
  }

  runtime::Task task{
      shape_of(tree.device, tree.settings, log_leaves, step.earlier, step.components)};
  add_tree(task.shape, tree, builder.n_expected_cells.has_value());
  add_tree(task.shape, later);
  task.shape.traces = step.traces;
  task.script = [&](const Device& /*stand_in*/, runtime::Ranks& idle) {
    idle.run([&](shard::Rank& rank) {
      ProgramCache programs = caches_of(tree.device).front().for_stand_in();
      CommitmentBuilder part = builder.parts.front().share();
      step.dry_run(rank, part, programs);
      const Commitment own = part.commit(rank, tree.shape.log_leaves);
      add_columns(rank, part, unread_columns(later.shape.log_rows), false);
      const Commitment guessed = part.commit(rank, later.shape.log_leaves);
      own.values = {};
      std::vector<const Commitment*> trees = parts_of(step.earlier, rank);
      trees.insert(trees.end(), {&own, &guessed});
      dry_run_opening(rank, tree.settings, log_leaves, trees);
    });
  };
  runtime::plan_or_take_leanest(ranks, [&] { plan_with_short_tables_resident(ranks, task); });
  builder.n_guessed_cells = n_all;
  builder.log_guessed_leaves = tree.shape.log_leaves;
  builder.guessed_strategy = ranks.strategy();
}

MemoryTier TreePlan::tier() const { return state_of(*this).strategy.tier; }

TreePlan plan_trees(const Device& device, const Settings& settings, const ProofOutline& outline) {
  settings.validate();
  require_well_formed(outline.components);
  if (outline.committed.empty() && outline.log_rows.empty() && outline.witnesses.empty()) {
    fail_input("the outline has no trees: even an empty tree 0 must be in it");
  }
  runtime::Ranks ranks(state_of(device));
  ranks.guarded([&] { plan_outline(ranks, device, settings, outline); });
  return {std::make_shared<detail::TreePlanState>(device, settings, ranks.strategy(),
                                                  outline.adds_lookups)};
}

}  // namespace gyre::circle
