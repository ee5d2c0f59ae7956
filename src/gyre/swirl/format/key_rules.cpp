#include "gyre/swirl/format/codec.hpp"

#include <algorithm>
#include <map>

#include "gyre/air/definition.hpp"
#include "gyre/base/fail.hpp"

namespace gyre::swirl {
namespace {

// Most buses touch few tables.
struct SparseBound {
  std::map<size_t, uint32_t> coefficients;  // By table.
  uint32_t threshold = BabyBear::kModulus;
};

std::vector<SparseBound> needed_bounds(const Key& key) {
  std::map<uint32_t, SparseBound> by_bus;
  SparseBound on_fractions{.threshold = key.params.max_interactions};
  for (size_t table = 0; table < key.tables.size(); ++table) {
    for (const Interaction& interaction : key.tables[table].interactions) {
      uint32_t& sum = by_bus[interaction.bus].coefficients[table];
      if (interaction.weight > UINT32_MAX - sum) {
        fail_input("the weights of table {} on bus {} add up to 2^32 or more", table + 1,
                   interaction.bus);
      }
      sum += interaction.weight;
      ++on_fractions.coefficients[table];
    }
  }
  std::vector<SparseBound> bounds;
  bounds.reserve(by_bus.size() + 1);
  for (auto& [bus, bound] : by_bus) bounds.push_back(std::move(bound));
  bounds.push_back(std::move(on_fractions));
  return bounds;
}

uint32_t coefficient_of(const HeightBound& bound, size_t table) {
  return bound.coefficients[table];
}

uint32_t coefficient_of(const SparseBound& bound, size_t table) {
  const auto entry = bound.coefficients.find(table);
  return entry == bound.coefficients.end() ? 0 : entry->second;
}

template <class Bound>
bool implies(const Bound& strong, const SparseBound& weak) {
  return strong.threshold <= weak.threshold &&
         std::ranges::all_of(weak.coefficients, [&](const auto& entry) {
           return coefficient_of(strong, entry.first) >= entry.second;
         });
}

template <class Bound>
bool is_implied(const SparseBound& bound, const std::vector<Bound>& others) {
  return std::ranges::any_of(others, [&](const Bound& other) { return implies(other, bound); });
}

void require_valid_parts(const Params& params, const TableKey& table) {
  if (table.widths.size() < table.first_cached_part()) fail_input("a part has no width");
  if (std::find(table.widths.begin() + 1, table.widths.end(), 0) != table.widths.end()) {
    fail_input("a fixed or cached part has no columns");
  }
  const uint32_t n_fixed = table.preprocessed ? table.widths[1] : 0;
  require_range("the number of columns", table.total_width() - n_fixed, 1, air::kMaxColumns);
  require_range("the number of fixed columns", n_fixed, 0, air::kMaxColumns);
  require_range("the number of public values", table.n_public_values, 0, air::kMaxColumns);
  if (!table.preprocessed) return;
  const auto& [root, log_rows, stated_width] = *table.preprocessed;
  require_range("the log height of the fixed columns", log_rows, 0, params.log_stacked_height);
  if (const uint64_t width = stacked_width(params, n_fixed, log_rows); stated_width != width) {
    fail_input("its fixed columns fill {} stacked columns, not {}", width, stated_width);
  }
}

// The least degree that node `id` may state, given those that its operands state.
uint32_t least_degree(const TableKey& table, size_t id) {
  return node_degree(table.nodes[id], [&](uint32_t operand) {
    if (operand >= id) fail_input("node {} uses node {}, which is not before it", id, operand);
    return table.nodes[operand].degree;
  });
}

void require_valid_node(const TableKey& table, size_t id) {
  const Node& node = table.nodes[id];
  if (node.kind == Node::Kind::kCell) {
    const auto [part, column, is_next] = node.cell;
    if (part >= table.widths.size() || column >= table.widths[part]) {
      fail_input("node {} reads a column that is not there", id);
    }
    if (is_next && !table.reads_next) fail_input("node {} reads a row that is not opened", id);
  }
  if (node.kind == Node::Kind::kPublic && node.left >= table.n_public_values) {
    fail_input("node {} reads a public value that is not there", id);
  }
  const uint32_t least = least_degree(table, id);
  if (node.degree < least || node.degree > table.degree) {
    fail_input("node {} states degree {}, but its operands give {} and the table's limit is {}", id,
               node.degree, least, table.degree);
  }
}

void require_valid_table(const Params& params, const TableKey& table) {
  require_valid_parts(params, table);
  require_range("the degree", table.degree, 0, params.max_degree);
  for (size_t id = 0; id < table.nodes.size(); ++id) require_valid_node(table, id);

  const auto require_node = [&](uint32_t id) {
    if (id >= table.nodes.size()) fail_input("it uses node {} of {}", id, table.nodes.size());
  };
  if (table.constraints.empty() && table.interactions.empty()) {
    fail_input("it has neither constraints nor lookups");
  }
  std::ranges::for_each(table.constraints, require_node);
  for (const Interaction& interaction : table.interactions) {
    // The bus's number is one more value of the message.
    require_range("the length of a lookup", interaction.message.size(), 1,
                  (uint64_t{1} << params.log_max_message_length) - 1);
    require_range("a bus's number", interaction.bus, 0, kMaxBusNumber);
    std::ranges::for_each(interaction.message, require_node);
    require_node(interaction.count);
  }
}

}  // namespace

std::vector<HeightBound> make_height_bounds(const Key& key) {
  std::vector<SparseBound> kept;
  for (SparseBound& needed : needed_bounds(key)) {
    if (is_implied(needed, kept)) continue;
    std::erase_if(kept, [&](const SparseBound& old) { return implies(needed, old); });
    kept.push_back(std::move(needed));
  }
  std::vector<HeightBound> bounds;
  bounds.reserve(kept.size());
  for (const auto& [coefficients, threshold] : kept) {
    bounds.push_back({std::vector<uint32_t>(key.tables.size()), threshold});
    for (const auto& [table, value] : coefficients) bounds.back().coefficients[table] = value;
  }
  return bounds;
}

uint64_t stacked_width(const Params& params, uint64_t width, uint32_t log_rows) {
  const uint64_t n_cells = width << std::max(log_rows, params.log_skip);
  return (n_cells + (uint64_t{1} << params.log_stacked_height) - 1) >> params.log_stacked_height;
}

void require_valid(const Key& key) {
  key.params.validate();
  require_range("the number of tables", key.tables.size(), 1, air::kMaxTables);
  for (size_t i = 0; i < key.tables.size(); ++i) {
    blaming(fmt::format("table {}", i + 1),
            [&] { require_valid_table(key.params, key.tables[i]); });
  }
  for (const HeightBound& bound : key.height_bounds) {
    if (bound.coefficients.size() != key.tables.size()) {
      fail_input("a bound on heights is for {} tables, and there are {}", bound.coefficients.size(),
                 key.tables.size());
    }
  }
  for (const SparseBound& needed : needed_bounds(key)) {
    if (is_implied(needed, key.height_bounds)) continue;
    fail_input("its bounds on heights would let the counts of its lookups wrap");
  }
}

}  // namespace gyre::swirl
