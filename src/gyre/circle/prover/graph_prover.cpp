#include "gyre/circle/prover/graph_prover.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "gyre/base/fail.hpp"
#include "gyre/circle/graph_rules.hpp"
#include "gyre/circle/prover/commitment.hpp"
#include "gyre/circle/prover/tree_prover.hpp"

namespace gyre::circle {
namespace {

size_t bytes_of(const TraceView& trace) { return sizeof(M31) * trace.n_columns * trace.n_rows; }
size_t bytes_of(const LooseColumn& column) { return sizeof(M31) * column.n_rows; }

bool are_alike(const TraceView& a, const TraceView& b) {
  return a.n_rows == b.n_rows && a.order == b.order;
}
bool are_alike(const LooseColumn& a, const LooseColumn& b) { return a.n_rows == b.n_rows; }

// Runs `add`, which adds one table. A strategy may keep short ones in the first tier.
template <class Add>
void in_tier_for(shard::Rank& rank, uint32_t log_rows, Add add) {
  const shard::Strategy planned = rank.strategy();
  shard::Strategy own = planned;
  if (log_rows <= planned.log_resident_rows) own.tier = MemoryTier::kResident;
  rank.follow(own);
  add();
  rank.follow(planned);
}

// Neighbours that are alike become one table, up to a size that bounds the copy of its values.
template <class Trace, class Add>
void add_in_tables(shard::Rank& rank, std::span<const Trace> traces, Add add) {
  constexpr size_t kMostScratchBytes = size_t{128} << 20;
  const size_t most_bytes =
      8 * std::min(rank.strategy().scratch_bytes, kMostScratchBytes) * rank.n_ranks();
  rank.begin_stage(Stage::kExtension);
  while (!traces.empty()) {
    size_t count = 1;
    size_t n_bytes = bytes_of(traces[0]);
    while (count < traces.size() && are_alike(traces[0], traces[count]) &&
           n_bytes + bytes_of(traces[count]) <= most_bytes) {
      n_bytes += bytes_of(traces[count++]);
    }
    in_tier_for(rank, floor_log2(traces[0].n_rows), [&] { add(traces.first(count)); });
    traces = traces.subspan(count);
  }
  rank.finish_stages();
}

bool has_room_for_values(const shard::Rank& rank) {
  return !rank.strategy().is_lean() && rank.strategy().scratch_bytes == SIZE_MAX;
}

// For each table, whether it is among the `count` that have the most cells.
std::vector<bool> largest_tables(const witness::Witness& witness, size_t count) {
  std::vector<size_t> order(witness.tables.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return size_t{witness.tables[i].program.n_columns()} << witness.tables[i].log_rows;
  });
  std::vector<bool> is_large(order.size());
  for (size_t i = 0; i < std::min(count, order.size()); ++i) is_large[order[i]] = true;
  return is_large;
}

struct TableId {
  size_t tree;
  size_t table;
};

// For each component, the tables that it is the last in this order to read.
std::vector<std::vector<TableId>> last_read_by_each(std::span<const shard::TableList> trees,
                                                    std::span<const GraphComponent> components,
                                                    std::span<const size_t> order) {
  std::map<const shard::Storage*, size_t> readers;
  for (const size_t i : order) {
    for (const auto [tree, column] : components[i].columns) {
      if (tree >= trees.size() || column >= trees[tree].columns().size()) continue;
      readers[trees[tree].columns()[column].storage] = i;
    }
  }
  std::vector<std::vector<TableId>> spent(components.size());
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    const std::vector<shard::TableView> tables = trees[tree].views();
    for (size_t i = 0; i < tables.size(); ++i) {
      const auto reader = readers.find(tables[i].storage);
      if (reader != readers.end()) spent[reader->second].push_back({tree, i});
    }
  }
  return spent;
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

// Their values may be the caller's own memory, so they are never kept.
void add_columns(shard::Rank& rank, CommitmentBuilder& builder, std::span<const TraceView> traces,
                 bool /*awaits_lookups*/) {
  add_in_tables(rank, traces, [&](std::span<const TraceView> alike) {
    try {
      builder.add(rank, alike, false);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalidInput) throw;
      fail_input("from column {} of the tree on: {}", builder.n_columns(), error.what());
    }
  });
}

void add_columns(shard::Rank& rank, CommitmentBuilder& builder,
                 std::span<const LooseColumn> columns, bool awaits_lookups) {
  const bool keeps_values = awaits_lookups && has_room_for_values(rank);
  add_in_tables(rank, columns, [&](std::span<const LooseColumn> alike) {
    builder.add(rank, alike, keeps_values);
  });
}

void add_witness(shard::Rank& rank, CommitmentBuilder& builder, const witness::Witness& witness,
                 bool awaits_lookups) {
  const bool keeps_values = awaits_lookups && has_room_for_values(rank);
  const std::vector<bool> is_remade = largest_tables(witness, rank.strategy().n_remade_tables);
  shard::WitnessWriter writer(rank, witness);
  shard::Extender extender = builder.make_extender(rank, shard::Extender::Order::kAny);
  for (size_t i = 0; i < witness.tables.size(); ++i) {
    in_tier_for(rank, witness.tables[i].log_rows, [&] {
      rank.begin_stage(Stage::kWitness);
      shard::WitnessWriter::Written table = writer.write(i);
      if (table.values.view().n_columns() == 0) return;
      if (!is_remade[i]) table.again = nullptr;
      rank.begin_stage(Stage::kExtension);
      builder.add_written(rank, extender, std::move(table), keeps_values);
    });
  }
  rank.begin_stage(Stage::kExtension);
  extender.finish();
  writer.require_no_fault();
  rank.finish_stages();
}

std::vector<QM31> add_lookups(shard::Rank& rank, CommitmentBuilder& builder, ProgramCache& programs,
                              std::span<const Commitment* const> trees,
                              std::vector<shard::TableList> kept,
                              std::span<const GraphComponent> components) {
  rank.begin_stage(Stage::kLookupTrace);
  const TreeColumns earlier = extensions_of(trees);
  const TreeColumns known = map_vector(kept, [](const shard::TableList& tree) { return &tree; });
  std::vector<size_t> order;
  for (size_t i = 0; i < components.size(); ++i) {
    if (!components[i].graph.batches.empty()) order.push_back(i);
  }
  // The tallest last takes more memory, but lets the ranks hash as they extend.
  const bool ascends = rank.n_ranks() > 1 && !rank.strategy().is_lean();
  if (ascends)
    std::ranges::stable_sort(order, {}, [&](size_t i) { return components[i].log_rows; });
  // CUDA maps freed values anew for a larger table, which takes time. Several ranks save more than
  // that if they have room to keep the values, since computing them again needs the link.
  const auto spent =
      last_read_by_each(kept, components, rank.n_ranks() > 1 ? order : std::vector<size_t>());
  using enum shard::Extender::Order;
  shard::Extender extender = builder.make_extender(rank, ascends ? kShortestFirst : kAny);
  std::map<size_t, shard::Table> extensions;
  for (const size_t i : order) {
    in_tier_for(rank, components[i].log_rows, [&] {
      const BoundComponent bound = programs.bind(rank, components[i], ProgramCache::Kind::kLookups);
      shard::Table fractions = bound.run(rank, TraceValues(rank, earlier, bound.columns_read(),
                                                           builder.settings().log_blowup, known)
                                                   .trees());
      for (const auto& [tree, table] : spent[i]) kept[tree].release(table);
      extensions[i] = extender.extend_sums(std::move(fractions));
    });
  }
  const std::vector<QM31> totals = extender.finish();
  for (auto& [component, extension] : extensions) builder.add_extension(std::move(extension));
  std::vector<QM31> sums(components.size());
  for (size_t i = 0; i < totals.size(); ++i) sums[order[i]] = totals[i];
  return sums;
}

std::vector<shard::TableList> take_values(std::span<const Commitment* const> trees,
                                          size_t n_shared) {
  std::vector<shard::TableList> values;
  for (const Commitment* tree : trees) {
    values.push_back(values.size() < n_shared ? tree->values.share()
                                              : std::exchange(tree->values, {}));
  }
  return values;
}

StarkProof prove_graphs(shard::Rank& rank, ProgramCache& programs, const TreeLayout& layout,
                        const std::vector<const Commitment*>& trees,
                        std::span<const GraphComponent> components, const QM31& coefficient,
                        Channel& channel, OpenedPaths* paths) {
  std::vector<BoundComponent> bound;
  bound.reserve(components.size());
  for (const GraphComponent& component : components) {
    bound.push_back(programs.bind(rank, component, ProgramCache::Kind::kConstraints));
  }
  try {
    return prove_components(rank, layout, trees, bound, coefficient, channel, paths);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsatisfied) throw;
  }
  fail_with_finding(rank, extensions_of(trees), components, bound, layout.settings.log_blowup,
                    coefficient);
}

}  // namespace gyre::circle
