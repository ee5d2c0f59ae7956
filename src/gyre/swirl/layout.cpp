#include "gyre/swirl/layout.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "gyre/air/heights.hpp"
#include "gyre/base/fail.hpp"

namespace gyre::swirl {
namespace {

std::vector<TraceLayout> order_traces(const Key& key,
                                      std::span<const std::optional<uint32_t>> heights) {
  if (heights.size() != key.tables.size()) {
    fail_input("there are {} tables, but the key has {}", heights.size(), key.tables.size());
  }
  std::vector<TraceLayout> traces;
  for (uint32_t i = 0; i < heights.size(); ++i) {
    const TableKey& table = key.tables[i];
    const std::optional<uint32_t> log_rows = heights[i];
    if (!log_rows) {
      if (table.is_required) fail_input("table {} is required, but absent", i + 1);
      continue;
    }
    if (*log_rows > key.params.log_stacked_height) {
      fail_input("table {} has 2^{} rows, but the stacked height is 2^{}", i + 1, *log_rows,
                 key.params.log_stacked_height);
    }
    if (table.preprocessed && table.preprocessed->log_rows != *log_rows) {
      fail_input("table {} has 2^{} rows, but its fixed columns have 2^{}", i + 1, *log_rows,
                 table.preprocessed->log_rows);
    }
    traces.push_back({i, &table, *log_rows, std::max(*log_rows, key.params.log_skip)});
  }
  if (traces.empty()) fail_input("every table is absent");
  std::ranges::stable_sort(traces, std::greater(), &TraceLayout::log_rows);
  return traces;
}

void require_height_bounds(const Key& key, std::span<const TraceLayout> traces) {
  for (const HeightBound& bound : key.height_bounds) {
    uint64_t sum = 0;
    for (const TraceLayout& trace : traces) {
      sum += uint64_t{bound.coefficients[trace.table]} << trace.log_lifted_rows;
      if (sum >= bound.threshold) {
        fail_input("the tables are too tall for their lookups: a weighted count of them reaches {}",
                   bound.threshold);
      }
    }
  }
}

// The value of each node that depends on constants alone.
std::vector<std::optional<BabyBear>> literal_nodes(const TableKey& table) {
  std::vector<std::optional<BabyBear>> literals(table.nodes.size());
  for (size_t id = 0; id < literals.size(); ++id) {
    const Node& node = table.nodes[id];
    if (node.kind == Node::Kind::kConstant) literals[id] = node.constant;
    if (!node.is_operation()) continue;
    const std::optional<BabyBear> left = literals[node.left];
    const std::optional<BabyBear> right =
        node.kind == Node::Kind::kNeg ? left : literals[node.right];
    if (!left || !right) continue;
    switch (node.kind) {
      case Node::Kind::kAdd: literals[id] = *left + *right; break;
      case Node::Kind::kSub: literals[id] = *left - *right; break;
      case Node::Kind::kMul: literals[id] = *left * *right; break;
      default: literals[id] = -*left;
    }
  }
  return literals;
}

// The key's height bounds trust the lookups' weights. On a bus where a literal count exceeds its
// weight they prove nothing, so the counts themselves are added up.
void require_literal_counts_fit(std::span<const TraceLayout> traces) {
  constexpr uint32_t kModulus = BabyBear::kModulus;
  struct BusBound {
    air::CountBound counts;
    bool fits = true;
    bool is_understated = false;
  };
  std::map<uint32_t, BusBound> buses;
  for (const TraceLayout& trace : traces) {
    if (trace.key->interactions.empty()) continue;
    const std::vector<std::optional<BabyBear>> literals = literal_nodes(*trace.key);
    for (const Interaction& interaction : trace.key->interactions) {
      const uint32_t count = literals[interaction.count].value_or(BabyBear{}).integer();
      BusBound& bus = buses[interaction.bus];
      bus.is_understated |= std::abs(air::signed_count(count, kModulus)) > interaction.weight;
      bus.fits = bus.fits &&
                 bus.counts.add(interaction.weight, count, uint64_t{1} << trace.log_rows, kModulus);
      if (bus.is_understated && !bus.fits) {
        fail_input("on bus {} the literal counts reach the modulus {}, so they could wrap around",
                   interaction.bus, kModulus);
      }
    }
  }
}

void stack_parts(Layout& layout) {
  const auto cells_of = [&](const StackedPart& part) {
    const TraceLayout& trace = layout.traces[part.trace];
    return uint64_t{trace.key->widths[part.part]} << trace.log_lifted_rows;
  };
  layout.commitments.emplace_back();
  uint64_t n_common_cells = 0;
  for (uint32_t i = 0; i < layout.traces.size(); ++i) {
    layout.commitments[0].parts.push_back({i, 0, n_common_cells});
    n_common_cells += cells_of(layout.commitments[0].parts.back());
    for (uint32_t part = 1; part < layout.traces[i].key->widths.size(); ++part) {
      layout.commitments.push_back({{{i, part, 0}}});
    }
  }
  const Params& params = layout.params();
  uint64_t total_width = 0;
  for (CommitmentLayout& commitment : layout.commitments) {
    const StackedPart& last = commitment.parts.back();
    const uint64_t height = uint64_t{1} << params.log_stacked_height;
    const uint64_t width = (last.first_cell + cells_of(last) + height - 1) / height;
    commitment.width = static_cast<uint32_t>(width);
    total_width += width;
  }
  if (total_width > params.max_stacked_width) {
    fail_input("at a stacked height of 2^{} the tables fill {} columns, and the limit is {}",
               params.log_stacked_height, total_width, params.max_stacked_width);
  }
}

}  // namespace

Layout make_layout(const Key& key, std::span<const std::optional<uint32_t>> log_rows) {
  Layout layout{&key, order_traces(key, log_rows)};
  require_height_bounds(key, layout.traces);
  require_literal_counts_fit(layout.traces);
  stack_parts(layout);
  for (TraceLayout& trace : layout.traces) {
    trace.first_leaf = layout.n_leaves;
    layout.n_leaves += uint64_t{trace.key->interactions.size()} << trace.log_lifted_rows;
  }
  // As upstream, which gives an exact power of two one layer more than it needs.
  layout.n_gkr_layers = static_cast<uint32_t>(std::bit_width(layout.n_leaves));
  return layout;
}

}  // namespace gyre::swirl
