#include "gyre/api/circle_trees.hpp"

#include <algorithm>
#include <variant>

#include "gyre/runtime/planner.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/circle/graph_rules.hpp"
#include "gyre/circle/prover/caller_trees.hpp"
#include "gyre/air/traces/trace_layout.hpp"

namespace gyre {

struct detail::GraphPrograms {
  PerRank<circle::ProgramCache> caches;
};

struct detail::TreeState {
  Device device;  // First, so that it outlives the trees' memory.
  circle::Settings settings;
  circle::TreeShape shape;
  PerRank<circle::CallerTree> parts;
};

struct detail::TreeBuilderState {
  Device device;
  circle::Settings settings;
  circle::TreeShape shape;
  PerRank<circle::CallerTreeBuilder> parts;  // Empty once it is spent.
};

namespace circle {
namespace {

using detail::PerRank;
using shard::StepBudget;

template <class T, class... Arguments>
PerRank<T> one_for_each_rank(const Device& device, const Arguments&... arguments) {
  std::vector<T> items;
  while (items.size() < state_of(device).team.members().size()) items.emplace_back(arguments...);
  return PerRank<T>(std::move(items));
}

PerRank<ProgramCache>& caches_of(const Device& device) {
  std::shared_ptr<detail::GraphPrograms>& programs = state_of(device).graph_programs;
  if (!programs) {
    programs = std::make_shared<detail::GraphPrograms>(one_for_each_rank<ProgramCache>(device));
  }
  return programs->caches;
}

// Returns every rank's result.
template <class Work>
auto run_step(const Device& device, const OnStage& on_stage, Work work) {
  detail::DeviceState& state = state_of(device);
  detail::Ranks ranks(state, on_stage);
  const size_t room_bytes = detail::room_of(state, ranks);
  return ranks.map(
      [&](shard::Rank& rank) { return work(StepBudget(rank, room_bytes, state.options.tier)); });
}

// A step that fails leaves the builder spent.
template <class Work>
auto build(detail::TreeBuilderState& state, const OnStage& on_stage, Work work) {
  PerRank<CallerTreeBuilder> parts = std::exchange(state.parts, {});
  if (parts.empty()) fail_input("the tree builder was used after its `commit`, or after a failure");
  auto results = run_step(state.device, on_stage, [&](const StepBudget& budget) {
    return work(parts[budget.rank()], budget);
  });
  state.parts = std::move(parts);
  return results;
}

// Refuses a tree that cannot be part of the proof.
std::vector<TreeShape> shapes_of(std::span<const Tree> trees, const Device& device,
                                 const Settings& settings) {
  std::vector<TreeShape> shapes;
  for (const Tree& tree : trees) {
    const detail::TreeState& state = state_of(tree);
    if (&state_of(state.device) != &state_of(device)) {
      fail_input("tree {} lies on another device than the rest of the proof", shapes.size());
    }
    if (state.settings.hash != settings.hash || state.settings.log_blowup != settings.log_blowup) {
      fail_input("tree {} was committed with another hash or blowup", shapes.size());
    }
    shapes.push_back(state.shape);
  }
  return shapes;
}

std::vector<const CallerTree*> parts_of(std::span<const Tree> trees, const shard::Rank& rank) {
  std::vector<const CallerTree*> parts;
  for (const Tree& tree : trees) parts.push_back(&state_of(tree).parts[rank]);
  return parts;
}

void add_to_shape(TreeShape& shape, const Settings& settings, size_t n_columns, uint32_t log_rows) {
  if (n_columns == 0) return;
  require_valid_lifting(settings, log_rows);
  shape.log_rows.insert(shape.log_rows.end(), n_columns, log_rows);
  shape.log_leaves =
      std::max(shape.log_leaves, lifted_log_rows(settings, log_rows) + settings.log_blowup);
}

TraceView view_of(const TraceView& trace) { return trace; }
TraceView view_of(const LooseColumn& column) { return {column.data, column.n_rows, 1}; }

template <class Trace>
void add_traces(detail::TreeBuilderState& state, std::span<const Trace> traces,
                const OnStage& on_stage) {
  TreeShape shape = state.shape;
  for (const Trace& trace : traces) {
    const TraceView view = view_of(trace);
    require_well_formed(view);
    add_to_shape(shape, state.settings, view.n_columns, floor_log2(view.n_rows));
  }
  build(state, on_stage, [&](CallerTreeBuilder& part, const StepBudget& budget) {
    part.add_columns(budget, traces);
    return std::monostate{};
  });
  state.shape = std::move(shape);
}

}  // namespace

Digest Tree::root() const { return state_of(*this).parts.front().commitment.tree.root(); }

TreeBuilder::TreeBuilder(const Device& device, const Settings& settings)
    : Handle(std::make_shared<detail::TreeBuilderState>(device, settings)) {
  settings.validate();
  settings.require_number_of_queries();
  state_of(*this).parts = one_for_each_rank<CallerTreeBuilder>(device, settings);
}

void TreeBuilder::expect(size_t n_cells) const {
  // No device holds more, and the bytes of these cannot overflow.
  constexpr size_t kMostCells = size_t{1} << 48;
  build(state_of(*this), {}, [&](CallerTreeBuilder& part, const StepBudget&) {
    part.expect(std::min(n_cells, kMostCells));
    return std::monostate{};
  });
}

void TreeBuilder::add_columns(std::span<const TraceView> traces, const OnStage& on_stage) const {
  add_traces(state_of(*this), traces, on_stage);
}

void TreeBuilder::add_loose_columns(std::span<const LooseColumn> columns,
                                    const OnStage& on_stage) const {
  add_traces(state_of(*this), columns, on_stage);
}

std::vector<QM31> TreeBuilder::add_lookups(std::span<const Tree> trees,
                                           std::span<const GraphComponent> components,
                                           const OnStage& on_stage) const {
  detail::TreeBuilderState& state = state_of(*this);
  require_well_formed(components);
  const std::vector<TreeShape> earlier = shapes_of(trees, state.device, state.settings);
  TreeShape shape = state.shape;
  for (size_t i = 0; i < components.size(); ++i) {
    std::vector<uint32_t> roots;
    for (const auto [numerator, denominator] : components[i].graph.batches) {
      roots.insert(roots.end(), {numerator, denominator});
    }
    require_columns(earlier, components, i, roots);
    add_to_shape(shape, state.settings, 2 * roots.size(), components[i].log_rows);
  }
  PerRank<ProgramCache>& caches = caches_of(state.device);
  const PerRank sums =
      build(state, on_stage, [&](CallerTreeBuilder& part, const StepBudget& budget) {
        const shard::Rank& rank = budget.rank();
        return part.add_lookups(budget, caches[rank], parts_of(trees, rank), components);
      });
  state.shape = std::move(shape);
  return sums.front();
}

Tree TreeBuilder::commit(const OnStage& on_stage) const {
  detail::TreeBuilderState& state = state_of(*this);
  PerRank parts = build(state, on_stage, [&](CallerTreeBuilder& part, const StepBudget& budget) {
    return part.commit(budget, state.shape.log_leaves);
  });
  state.parts = {};
  return {std::make_shared<detail::TreeState>(state.device, state.settings, state.shape,
                                              std::move(parts))};
}

TreeProof prove_trees(const Settings& settings, std::span<const Tree> trees,
                      std::span<const GraphComponent> components, const QM31& coefficient,
                      Channel& channel, const TreeProveOptions& options) {
  if (trees.empty()) fail_input("no tree is committed: even an empty tree 0 must be");
  if (channel.hash() != settings.hash) fail_input("the channel's hash is not the settings'");
  if (!is_canonical(coefficient)) fail_input("a challenge is not below the modulus");
  require_well_formed(components);
  const Device& device = state_of(trees.back()).device;
  const TreeLayout layout = make_tree_layout(settings, shapes_of(trees, device, settings),
                                             components, options.samples_all_of_tree_0);

  PerRank<ProgramCache>& caches = caches_of(device);
  PerRank channels = one_for_each_rank<Channel>(device, channel);
  PerRank results = run_step(device, options.on_stage, [&](const StepBudget& budget) {
    const shard::Rank& rank = budget.rank();
    TreeProof made;
    made.proof = prove_caller_trees(budget, caches[rank], layout, parts_of(trees, rank), components,
                                    coefficient, channels[rank],
                                    options.wants_paths ? &made.paths : nullptr);
    return made;
  });
  channel = channels.front();
  return std::move(results.front());
}

uint64_t grind(const Device& device, const Channel& channel, uint32_t n_bits) {
  Settings{.hash = channel.hash(), .pow_bits = n_bits}.validate();
  return detail::Ranks(state_of(device)).run([&](shard::Rank& rank) {
    return grind(rank, channel, n_bits);
  });
}

void compile(const Device& device, std::span<const GraphComponent> components) {
  require_well_formed(components);
  PerRank<ProgramCache>& caches = caches_of(device);
  detail::Ranks(state_of(device)).run([&](shard::Rank& rank) {
    caches[rank].compile(rank, components);
    return std::monostate{};
  });
}

size_t n_graph_programs(const Device& device) { return caches_of(device).front().n_tapes(); }

}  // namespace circle
}  // namespace gyre
