#include <algorithm>

#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/circle/driver/tree_state.hpp"
#include "gyre/circle/graph_rules.hpp"

namespace gyre {

void detail::TreeRecord::add_columns(size_t n_columns, uint32_t log_rows) {
  if (n_columns == 0) return;
  if (log_rows == 0 || log_rows > kMaxLogDomainSize)
    fail_input("a column cannot have 2^{} rows", log_rows);
  circle::require_valid_lifting(settings, log_rows);
  shape.log_rows.insert(shape.log_rows.end(), n_columns, log_rows);
  shape.log_leaves =
      std::max(shape.log_leaves, circle::lifted_log_rows(settings, log_rows) + settings.log_blowup);
}

void detail::TreeRecord::add_witness(const witness::Witness& witness) {
  require_well_formed(witness);
  const auto add = [&](auto... numbers) {
    (witness_details.push_back(static_cast<uint32_t>(numbers)), ...);
  };
  add(witness.arrays.size(), witness.tables.size());
  for (const witness::Array& array : witness.arrays) {
    add(floor_log2(shard::capacity_of(array)), array.width, array.words == nullptr);
    array_bytes += shard::capacity_of(array) * array.width * sizeof(uint32_t);
  }
  for (const auto& [name, program, log_rows, parameters, arrays] : witness.tables) {
    const witness::Code& code = program.code();
    add_columns(code.n_columns, log_rows);
    add(code.n_columns, log_rows, code.n_slots, code.steps.size(), code.places.size(),
        parameters.size(), code.arrays.size());
    for (size_t i = 0; i < code.arrays.size(); ++i) {
      add(arrays[i], code.arrays[i].is_read, code.arrays[i].is_changed);
    }
  }
}

size_t detail::TreeRecord::n_cells() const {
  size_t count = 0;
  for (const uint32_t log_rows : shape.log_rows) count += size_t{1} << log_rows;
  return count;
}

namespace circle {
namespace {

using detail::TreeBuilderState;
using detail::TreeRecord;
using runtime::PerRank;

void require_unspent(const TreeBuilderState& state) {
  if (state.parts.empty()) {
    fail_input("the tree builder was used after its `commit`, or after a failure");
  }
}

// Runs `work(rank, part)` on every rank, and returns their results. The tree then is `step.after`,
// and a failure leaves the builder spent.
template <class Work>
auto build(TreeBuilderState& state, const Step& step, const OnStage& on_stage, Work work) {
  require_unspent(state);
  runtime::Ranks ranks(state_of(state.device), {on_stage});
  const bool was_foreseen = step.components.empty() &&
                            step.after.n_cells() <= state.n_guessed_cells &&
                            step.after.shape.log_leaves <= state.log_guessed_leaves;
  if (state.plan) {
    ranks.follow(state_of(*state.plan).strategy);
  } else if (state.guessed_strategy && was_foreseen) {
    ranks.follow(*state.guessed_strategy);
  } else {
    ranks.guarded([&] { plan_step(ranks, state, step); });
  }
  PerRank<CommitmentBuilder> parts = std::exchange(state.parts, {});
  auto results = ranks.map([&](shard::Rank& rank) { return work(rank, parts[rank]); });
  state.shape = step.after.shape;
  state.witness_details = step.after.witness_details;
  state.array_bytes = step.after.array_bytes;
  state.history.emplace_back(ranks.strategy(), state.shape.log_rows.size());
  state.parts = std::move(parts);
  return results;
}

bool lookups_will_follow(const TreeBuilderState& state, const TreeRecord& after) {
  return state.plan ? state_of(*state.plan).has_lookups : state.n_expected_cells > after.n_cells();
}

TraceView view_of(const TraceView& trace) { return trace; }
TraceView view_of(const LooseColumn& column) { return {column.data, column.n_rows, 1}; }

TraceView unread(TraceView trace) {
  trace.known_canonical = true;
  return trace;
}
LooseColumn unread(LooseColumn column) { return column; }

template <class Trace>
void add_traces(TreeBuilderState& state, std::span<const Trace> traces, const OnStage& on_stage) {
  TreeRecord after = state;
  Step step{after};
  std::vector<Trace> stand_ins;
  for (const Trace& trace : traces) {
    const TraceView view = view_of(trace);
    require_well_formed(view);
    after.add_columns(view.n_columns, floor_log2(view.n_rows));
    if constexpr (std::is_same_v<Trace, TraceView>) step.traces.emplace_back(view);
    stand_ins.push_back(unread(trace));
  }
  const bool awaits_lookups = lookups_will_follow(state, after);
  step.dry_run = [&](shard::Rank& rank, CommitmentBuilder& part, ProgramCache& /*programs*/) {
    add_columns(rank, part, stand_ins, awaits_lookups);
  };
  build(state, step, on_stage, [&](shard::Rank& rank, CommitmentBuilder& part) {
    add_columns(rank, part, traces, awaits_lookups);
    return true;
  });
}

}  // namespace

PerRank<ProgramCache>& caches_of(const Device& device) {
  std::shared_ptr<detail::GraphPrograms>& programs = state_of(device).graph_programs;
  if (!programs) {
    programs = std::make_shared<detail::GraphPrograms>(one_for_each_rank<ProgramCache>(device));
  }
  return programs->caches;
}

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

std::vector<const Commitment*> parts_of(std::span<const Tree> trees, const shard::Rank& rank) {
  std::vector<const Commitment*> parts;
  for (const Tree& tree : trees) parts.push_back(&state_of(tree).parts[rank]);
  return parts;
}

void record_lookups(TreeRecord& record, std::span<const TreeShape> earlier,
                    std::span<const GraphComponent> components) {
  for (size_t i = 0; i < components.size(); ++i) {
    std::vector<uint32_t> roots;
    for (const auto [numerator, denominator] : components[i].graph.batches) {
      roots.insert(roots.end(), {numerator, denominator});
    }
    require_columns(earlier, components, i, roots);
    record.add_columns(2 * roots.size(), components[i].log_rows);
  }
}

Digest Tree::root() const { return state_of(*this).parts.front().tree.root(); }

TreeBuilder::TreeBuilder(const Device& device, const Settings& settings)
    : Handle(std::make_shared<TreeBuilderState>(TreeRecord{device, settings})) {
  settings.validate();
  settings.require_number_of_queries();
  state_of(*this).parts = one_for_each_rank<CommitmentBuilder>(device, settings);
}

void TreeBuilder::follow(const TreePlan& plan) const {
  TreeBuilderState& state = state_of(*this);
  require_unspent(state);
  if (&state_of(state_of(plan).device) != &state_of(state.device) ||
      state_of(plan).settings != state.settings) {
    fail_input("the plan was made for another device, or for other settings");
  }
  state.plan = plan;
}

void TreeBuilder::expect(size_t n_cells) const {
  TreeBuilderState& state = state_of(*this);
  require_unspent(state);
  // No device holds more, and the bytes of these cannot overflow.
  constexpr size_t kMostCells = size_t{1} << 48;
  state.n_expected_cells = state.n_cells() + std::min(n_cells, kMostCells);
  state.guessed_strategy.reset();
}

void TreeBuilder::add_columns(std::span<const TraceView> traces, const OnStage& on_stage) const {
  add_traces(state_of(*this), traces, on_stage);
}

void TreeBuilder::add_loose_columns(std::span<const LooseColumn> columns,
                                    const OnStage& on_stage) const {
  add_traces(state_of(*this), columns, on_stage);
}

void TreeBuilder::add_witness(const witness::Witness& witness, const OnStage& on_stage) const {
  TreeBuilderState& state = state_of(*this);
  TreeRecord after = state;
  after.add_witness(witness);
  state.guessed_strategy.reset();  // It left no room for the arrays.
  const auto add = [&](shard::Rank& rank, CommitmentBuilder& part, auto&... /*programs*/) {
    circle::add_witness(rank, part, witness, lookups_will_follow(state, after));
    return true;
  };
  build(state, {.after = after, .dry_run = add}, on_stage, add);
}

std::vector<QM31> TreeBuilder::add_lookups(std::span<const Tree> trees,
                                           std::span<const GraphComponent> components,
                                           const OnStage& on_stage) const {
  TreeBuilderState& state = state_of(*this);
  require_well_formed(components);
  TreeRecord after = state;
  record_lookups(after, shapes_of(trees, state.device, state.settings), components);
  const auto add = [&](shard::Rank& rank, CommitmentBuilder& part, ProgramCache& programs) {
    const std::vector<const Commitment*> parts = parts_of(trees, rank);
    const size_t n_shared = rank.strategy().reads_traces ? 0 : parts.size();
    return circle::add_lookups(rank, part, programs, parts, take_values(parts, n_shared),
                               components);
  };
  PerRank<ProgramCache>& caches = caches_of(state.device);
  const auto work = [&](shard::Rank& rank, CommitmentBuilder& part) {
    return add(rank, part, caches[rank]);
  };
  return build(state, {after, trees, components, {}, add}, on_stage, work).front();
}

Tree TreeBuilder::commit(const OnStage& on_stage) const {
  TreeBuilderState& state = state_of(*this);
  const auto nothing = [](shard::Rank&, CommitmentBuilder&, ProgramCache&) {};
  PerRank parts = build(state, {.after = state, .dry_run = nothing}, on_stage,
                        [&](shard::Rank& rank, CommitmentBuilder& part) {
                          rank.begin_stage(Stage::kTree);
                          return part.commit(rank, state.shape.log_leaves);
                        });
  state.parts = {};
  return {std::make_shared<detail::TreeState>(TreeRecord(state), std::move(parts))};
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

  runtime::Ranks ranks(state_of(device), {options.on_stage});
  ranks.run([&](shard::Rank& rank) { take_values(parts_of(trees, rank)); });
  if (const std::optional<TreePlan>& plan = state_of(trees.back()).plan) {
    ranks.follow(state_of(*plan).strategy);
  } else {
    const ProofOutline outline{trees, {}, false, components, options.samples_all_of_tree_0};
    ranks.guarded([&] { plan_outline(ranks, device, settings, outline); });
  }
  PerRank<ProgramCache>& caches = caches_of(device);
  PerRank channels = one_for_each_rank<Channel>(device, channel);
  TreeProof result = ranks.run([&](shard::Rank& rank) {
    TreeProof made;
    made.proof =
        prove_graphs(rank, caches[rank], layout, parts_of(trees, rank), components, coefficient,
                     channels[rank], options.wants_paths ? &made.paths : nullptr);
    return made;
  });
  channel = channels.front();
  return result;
}

uint64_t grind(const Device& device, const Channel& channel, uint32_t n_bits) {
  Settings{.hash = channel.hash(), .pow_bits = n_bits}.validate();
  return runtime::Ranks(state_of(device)).run([&](shard::Rank& rank) {
    return grind(rank, channel, n_bits);
  });
}

void compile(const Device& device, std::span<const GraphComponent> components) {
  require_well_formed(components);
  PerRank<ProgramCache>& caches = caches_of(device);
  runtime::Ranks ranks(state_of(device));
  shard::Strategy strategy = ranks.strategy();
  // A lean tier runs a table in blocks, with other kernels.
  for (const MemoryTier tier : {MemoryTier::kResident, MemoryTier::kRecomputed}) {
    strategy.tier = tier;
    ranks.follow(strategy);
    ranks.run([&](shard::Rank& rank) { caches[rank].compile(rank, components); });
  }
}

size_t n_graph_programs(const Device& device) { return caches_of(device).front().n_tapes(); }

}  // namespace circle
}  // namespace gyre
