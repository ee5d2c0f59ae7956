#include "gyre/circle/prover/caller_trees.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/circle/graph_rules.hpp"
#include "gyre/circle/prover/diagnosis.hpp"
#include "gyre/circle/prover/trace_values.hpp"
#include "gyre/shard/fri/imports.hpp"

namespace gyre::circle {
namespace {

size_t bytes_of(size_t n_columns, uint32_t log_rows) { return sizeof(M31) * n_columns << log_rows; }
size_t bytes_of(const TraceView& trace) { return sizeof(M31) * trace.n_columns * trace.n_rows; }
size_t bytes_of(const LooseColumn& column) { return sizeof(M31) * column.n_rows; }

bool are_alike(const TraceView& a, const TraceView& b) {
  return a.n_rows == b.n_rows && a.order == b.order;
}
bool are_alike(const LooseColumn& a, const LooseColumn& b) { return a.n_rows == b.n_rows; }

// What TraceValues takes. Of a recomputed column it needs only a block at a time.
shard::StepBytes bytes_to_read(const GraphComponent& component, const TreeColumns& trees) {
  const size_t column_bytes = bytes_of(1, component.log_rows);
  shard::StepBytes step;
  for (const ColumnId id : component.columns) {
    if (id.tree >= trees.size() || id.column >= trees[id.tree]->columns().size()) continue;
    step.resident += column_bytes;
    step.recomputed += column_bytes / 8 + (column_of(trees, id).is_recomputed() ? 0 : column_bytes);
  }
  return step;
}

std::vector<const Commitment*> commitments_of(std::span<const CallerTree* const> trees) {
  std::vector<const Commitment*> commitments;
  for (const CallerTree* tree : trees) commitments.push_back(&tree->commitment);
  return commitments;
}

// Degrees are judged last, and only now, since terms that cancel make one seem too high.
[[noreturn]] void fail_with_finding(shard::Rank& rank, const TreeColumns& extensions,
                                    std::span<const GraphComponent> components,
                                    std::span<const BoundComponent> bound, uint32_t log_blowup,
                                    const QM31& coefficient) {
  constexpr size_t kMostFindings = 10;
  constexpr uint32_t kMaxDegree = 3;
  rank.begin_stage(Stage::kDiagnosis);
  std::string findings;
  for (size_t i = 0, n_found = 0; i < bound.size() && n_found < kMostFindings; ++i) {
    if (const auto finding =
            find_broken_constraint(rank, bound[i], extensions, log_blowup, coefficient)) {
      findings += fmt::format("\n{}: {}", describe_component(components, i), *finding);
      ++n_found;
    }
  }
  if (!findings.empty()) fail(ErrorCode::kUnsatisfied, "the trace breaks the AIR{}", findings);
  for (size_t i = 0; i < components.size(); ++i) {
    const ExpressionGraph& graph = components[i].graph;
    const std::vector<uint32_t> degrees = degrees_of(graph);
    for (size_t k = 0; k < graph.constraints.size(); ++k) {
      if (degrees[graph.constraints[k]] <= kMaxDegree) continue;
      fail_input("{}: constraint {} has degree {}, and the limit is {}",
                 describe_component(components, i), k, degrees[graph.constraints[k]], kMaxDegree);
    }
  }
  fail(ErrorCode::kInternal,
       "the trace satisfies the AIR, yet its proof failed, so the device may be faulty");
}

}  // namespace

void CallerTreeBuilder::fit(const shard::StepBudget& budget, size_t own_bytes,
                            shard::StepBytes step) {
  if (bytes_to_come_) step.later = *bytes_to_come_ -= std::min(*bytes_to_come_, own_bytes);
  step.resident += own_bytes + (own_bytes << settings_.log_blowup);
  step.recomputed += own_bytes;
  leanest_tier_ = std::max(leanest_tier_, budget.fit(step));
}

void CallerTreeBuilder::add_table(shard::ExtendedTrace table) {
  const size_t n_columns = table.extension.view().n_columns();
  const bool has_values = table.values.view().n_columns() != 0;
  values_.push_back(has_values ? std::move(table.values) : shard::Table::without_rows(n_columns));
  extensions_.push_back(std::move(table.extension));
}

// Their values may be the caller's own memory.
shard::ExtendedTrace CallerTreeBuilder::extend(const shard::StepBudget& budget,
                                               std::span<const TraceView> traces) const {
  try {
    return {{},
            shard::import_and_extend(budget.rank(), traces, settings_.log_blowup, false).extension};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidInput) throw;
    fail_input("from column {} of the tree on: {}", extensions_.columns().size(), error.what());
  }
}

shard::ExtendedTrace CallerTreeBuilder::extend(const shard::StepBudget& budget,
                                               std::span<const LooseColumn> columns) const {
  std::vector<const uint32_t*> pointers;
  for (const LooseColumn& column : columns) pointers.push_back(column.data);
  const size_t n_rows = columns[0].n_rows;
  const size_t n_bytes = columns.size() * bytes_of(columns[0]) + bytes_to_come_.value_or(0);
  const bool keeps_values = bytes_to_come_ > 0 && !budget.rank().strategy().is_lean() &&
                            budget.has_room_for(n_bytes + (n_bytes << settings_.log_blowup));
  try {
    shard::ExtendedTrace table = shard::extend_loose(budget.rank(), pointers, floor_log2(n_rows),
                                                     settings_.log_blowup, keeps_values);
    if (!keeps_values) table.values = {};
    return table;
  } catch (const Error& error) {
    for (size_t i = 0; error.code() == ErrorCode::kInvalidInput && i < pointers.size(); ++i) {
      if (std::ranges::max(std::span(pointers[i], n_rows)) <= M31::kModulus) continue;
      fail_input("column {} has a value above the modulus", extensions_.columns().size() + i);
    }
    throw;
  }
}

// Neighbours that are alike become one table.
template <class Trace>
void CallerTreeBuilder::add_in_batches(const shard::StepBudget& budget,
                                       std::span<const Trace> traces) {
  budget.rank().begin_stage(Stage::kExtension);
  while (!traces.empty()) {
    size_t count = 1;
    size_t n_bytes = bytes_of(traces[0]);
    while (count < traces.size() && are_alike(traces[0], traces[count]) &&
           n_bytes + bytes_of(traces[count]) <= budget.most_batch_bytes()) {
      n_bytes += bytes_of(traces[count++]);
    }
    fit(budget, n_bytes, {});
    add_table(extend(budget, traces.first(count)));
    traces = traces.subspan(count);
  }
  budget.rank().finish_stages();
}

void CallerTreeBuilder::add_columns(const shard::StepBudget& budget,
                                    std::span<const TraceView> traces) {
  add_in_batches(budget, traces);
}

void CallerTreeBuilder::add_columns(const shard::StepBudget& budget,
                                    std::span<const LooseColumn> columns) {
  add_in_batches(budget, columns);
}

std::vector<QM31> CallerTreeBuilder::add_lookups(const shard::StepBudget& budget,
                                                 ProgramCache& programs,
                                                 std::span<const CallerTree* const> trees,
                                                 std::span<const GraphComponent> components) {
  shard::Rank& rank = budget.rank();
  rank.begin_stage(Stage::kLookupTrace);
  const TreeColumns earlier = extensions_of(commitments_of(trees));
  TreeColumns kept;
  for (const CallerTree* tree : trees) kept.push_back(&tree->values);
  std::vector<QM31> sums;
  for (const GraphComponent& component : components) {
    QM31& sum = sums.emplace_back();
    if (component.graph.batches.empty()) continue;
    const size_t own_bytes = bytes_of(4 * component.graph.batches.size(), component.log_rows);
    shard::StepBytes step = bytes_to_read(component, earlier);
    // One rank alone interpolates the sums where they lie.
    if (rank.n_ranks() > 1) step.recomputed += own_bytes;
    fit(budget, own_bytes, step);
    const BoundComponent bound = programs.bind(rank, component, ProgramCache::Kind::kLookups);
    const TraceValues values(rank, earlier, bound.columns_read(), settings_.log_blowup, kept);
    LookupColumns columns = extend_lookups(rank, bound, values.trees(), settings_.log_blowup);
    add_table({{}, std::move(columns.extension)});
    sum = columns.sum;
  }
  for (const CallerTree* tree : trees) tree->values = {};
  return sums;
}

CallerTree CallerTreeBuilder::commit(const shard::StepBudget& budget, uint32_t log_leaves) {
  // The leaves, the nodes above them, and the states of hashes that shorter columns began.
  const size_t tree_bytes = bytes_of(3 * kDigestWords, log_leaves);
  budget.fit({tree_bytes, tree_bytes / 8, leanest_tier_, bytes_to_come_});
  budget.rank().begin_stage(Stage::kTree);
  return {Commitment(budget.rank(), settings_.hash, std::move(extensions_), log_leaves),
          leanest_tier_, std::move(values_)};
}

StarkProof prove_caller_trees(const shard::StepBudget& budget, ProgramCache& programs,
                              const TreeLayout& layout, std::span<const CallerTree* const> trees,
                              std::span<const GraphComponent> components, const QM31& coefficient,
                              Channel& channel, OpenedPaths* paths) {
  for (const CallerTree* tree : trees) tree->values = {};
  // For each leaf, the composition's 8 words and FRI's 8, and then three trees' worth of 16.
  shard::StepBytes step{.resident = bytes_of(72, layout.log_leaves()),
                        .recomputed = bytes_of(24, layout.log_leaves()),
                        .is_last = true};
  for (const CallerTree* tree : trees)
    step.least_tier = std::max(step.least_tier, tree->leanest_tier);
  budget.fit(step);

  shard::Rank& rank = budget.rank();
  std::vector<BoundComponent> bound;
  bound.reserve(components.size());
  for (const GraphComponent& component : components) {
    bound.push_back(programs.bind(rank, component, ProgramCache::Kind::kConstraints));
  }
  const std::vector<const Commitment*> commitments = commitments_of(trees);
  try {
    return prove_components(rank, layout, commitments, bound, coefficient, channel, paths);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsatisfied) throw;
  }
  fail_with_finding(rank, extensions_of(commitments), components, bound, layout.settings.log_blowup,
                    coefficient);
}

}  // namespace gyre::circle
