#include "gyre/air/check/lookup_rules.hpp"

#include <map>
#include <tuple>

#include "gyre/air/usage.hpp"

namespace gyre::air {
namespace {

constexpr NodeId kZero = 0;

// Appends the used nodes, and merges equal ones, since many lookups share a count. Returns the new
// number of each.
std::vector<NodeId> copy_nodes(const Table& from, const std::vector<bool>& is_used, Table& to) {
  std::vector<NodeId> ids(from.nodes.size());
  std::map<std::tuple<Op, NodeId, NodeId, uint32_t, int32_t, uint64_t>, NodeId> known;
  for (size_t id = 0; id < ids.size(); ++id) {
    if (!is_used[id]) continue;
    Node node = from.nodes[id];
    node.left = has_operand(node.op) ? ids[node.left] : kZero;
    node.right = is_binary(node.op) ? ids[node.right] : kZero;
    const auto [entry, is_new] =
        known.emplace(std::tie(node.op, node.left, node.right, node.index, node.offset, node.value),
                      static_cast<NodeId>(to.nodes.size()));
    if (is_new) to.nodes.push_back(node);
    ids[id] = entry->second;
  }
  return ids;
}

Table rules_of(const Table& table, LookupPart part, const std::vector<bool>& buses) {
  const bool keeps_values = part == LookupPart::kCountsAndValues;
  std::vector<bool> is_root(table.nodes.size());
  for (const Lookup& lookup : table.lookups) {
    if (!buses[lookup.bus]) continue;
    is_root[lookup.count.root] = true;
    if (!keeps_values) continue;
    for (const Expression& value : lookup.values) is_root[value.root] = true;
  }
  Table rules{.name = table.name, .nodes = {Node{}}};
  const std::vector<NodeId> ids = copy_nodes(table, with_operands(table, is_root), rules);
  for (const Lookup& lookup : table.lookups) {
    Lookup& kept = rules.lookups.emplace_back(Lookup{.bus = lookup.bus, .weight = lookup.weight});
    if (!buses[lookup.bus]) continue;
    kept.count.root = ids[lookup.count.root];
    if (!keeps_values) continue;
    for (const Expression& value : lookup.values) kept.values.push_back({.root = ids[value.root]});
  }
  return rules;
}

}  // namespace

Definition lookup_rules(const Definition& air, LookupPart part, const std::vector<bool>& buses) {
  Definition rules{.buses = air.buses};
  for (const Table& table : air.tables) rules.tables.push_back(rules_of(table, part, buses));
  return rules;
}

}  // namespace gyre::air
