#include "gyre/air/heights.hpp"

#include <algorithm>

#include "gyre/air/expressions.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::air {
namespace {

using Literal = std::optional<uint32_t>;

// The node's value, if it is made of integers alone. `earlier` has those of the nodes before it.
Literal literal_of(const Node& node, const std::vector<Literal>& earlier, uint64_t modulus) {
  if (node.op == Op::kInteger) return node.value % modulus;
  if (!has_operand(node.op)) return std::nullopt;
  const Literal left = earlier[node.left];
  const Literal right = is_binary(node.op) ? earlier[node.right] : 0;
  if (!left || !right) return std::nullopt;
  return apply(node, *left, *right, modulus);
}

}  // namespace

void require_allowed_height(const Table& table, std::optional<uint32_t> log_rows) {
  if (!log_rows) {
    if (table.optional) return;
    fail_input("table {} is missing, and it is not optional", quote(table.name));
  }
  if (table.log_rows && log_rows != table.log_rows) {
    fail_input("table {} has {} rows, but the AIR says {}", quote(table.name), n_rows_of(log_rows),
               n_rows_of(table.log_rows));
  }
  if (table.log_max_rows && log_rows > table.log_max_rows) {
    fail_input("table {} has {} rows, but the AIR allows at most {}", quote(table.name),
               n_rows_of(log_rows), n_rows_of(table.log_max_rows));
  }
}

std::optional<uint32_t> first_fixed_file(const Definition& air, const Table& table) {
  for (const uint32_t group : table.fixed_groups) {
    if (!air.fixed_groups[group].has_formulas()) return group;
  }
  return std::nullopt;
}

void require_fixed_height(const Table& table, uint32_t log_rows, const FixedGroup& group,
                          size_t n_fixed_rows) {
  if (n_fixed_rows != n_rows_of(log_rows)) {
    fail_input("table {} has {} rows, but its fixed columns in {} have {}", quote(table.name),
               n_rows_of(log_rows), quote(group.file), n_fixed_rows);
  }
}

bool CountBound::add(uint32_t weight, Literal literal, uint64_t n_rows, uint32_t modulus) {
  const int64_t count = signed_count(literal.value_or(0), modulus);
  sent_ += std::max<int64_t>(weight, count) * n_rows;
  received_ += std::max<int64_t>(weight, -count) * n_rows;
  return sent_ < modulus && received_ < modulus;
}

std::vector<Literal> literal_nodes(const Table& table, uint32_t modulus) {
  std::vector<Literal> nodes;
  nodes.reserve(table.nodes.size());
  for (const Node& node : table.nodes) nodes.push_back(literal_of(node, nodes, modulus));
  return nodes;
}

std::vector<Literal> literal_counts(const Table& table, uint32_t modulus) {
  if (table.lookups.empty()) return {};
  const std::vector<Literal> nodes = literal_nodes(table, modulus);
  return map_vector(table.lookups, [&](const Lookup& lookup) { return nodes[lookup.count.root]; });
}

void require_counts_cannot_wrap(const Definition& air, const Heights& heights, uint32_t modulus) {
  std::vector<CountBound> bounds(air.buses.size());
  for (size_t i = 0; i < air.tables.size(); ++i) {
    const std::vector<Lookup>& lookups = air.tables[i].lookups;
    const std::vector<Literal> literals = literal_counts(air.tables[i], modulus);
    for (size_t k = 0; k < lookups.size(); ++k) {
      const uint32_t bus = lookups[k].bus;
      if (bounds[bus].add(lookups[k].weight, literals[k], n_rows_of(heights[i]), modulus)) continue;
      fail_input(
          "on bus {} the sum of weight × rows, where a literal count weighs at least its own size, "
          "reaches the modulus {}, so counts could wrap around",
          quote(air.buses[bus].name), modulus);
    }
  }
}

}  // namespace gyre::air
