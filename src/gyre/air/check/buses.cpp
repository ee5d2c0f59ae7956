// Tuples are counted by a fingerprint, so memory does not grow with their length. A second pass
// finds the rows of the few that are reported.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <tuple>
#include <unordered_map>

#include "gyre/air/check/check.hpp"
#include "gyre/air/expressions.hpp"
#include "gyre/air/heights.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::air {
namespace {

// One row's use of one lookup, with a count that is not zero.
struct Use {
  const Table& table;
  size_t lookup;
  size_t lane;  // The place of its row in the evaluator's tile.
  int64_t count;
  uint64_t fingerprint;
  const RowEvaluator& evaluator;
};

template <class Visit>
void for_each_use(const Witness& witness, Visit visit) {
  for (const TableValues& values : witness.tables) {
    const Table& table = *values.table;
    if (table.lookups.empty()) continue;
    RowEvaluator evaluator(witness, values);
    for (size_t row = 0; row < size_t{1} << values.log_rows; ++row) {
      const size_t lane = row % evaluator.tile_rows();
      if (lane == 0) evaluator.evaluate(row / evaluator.tile_rows());
      for (size_t k = 0; k < table.lookups.size(); ++k) {
        const uint32_t count = evaluator.values_of(table.lookups[k].count.root)[lane];
        if (count == 0) continue;
        visit(Use{table, k, lane, signed_count(count, modulus_of(witness.field)),
                  evaluator.fingerprint(table.lookups[k], lane), evaluator});
      }
    }
  }
}

// The sum of one tuple's counts.
struct NetCount {
  int64_t weighted = 0;
  int64_t offered = 0;  // By the lookups of weight 0.

  int64_t total() const { return weighted + offered; }
  // An offer may answer more uses than half the modulus, and its residue then has the wrong sign.
  bool balances(uint32_t modulus) const {
    const bool is_large = std::abs(weighted) > modulus / 2 && std::abs(weighted) < modulus;
    return total() == 0 || (is_large && total() == (weighted < 0 ? -1 : 1) * int64_t{modulus});
  }
};

struct Imbalance {
  uint64_t fingerprint;
  std::string text;
  // The uses of each sign are counted apart, so that many senders do not hide the one receiver.
  size_t n_uses[2] = {};
};

std::string heading(const Witness& witness, const Use& use, int64_t net_count) {
  const Lookup& lookup = use.table.lookups[use.lookup];
  if (witness.is_secret)
    return fmt::format("bus {}: a tuple does not balance:",
                       quote(witness.air->buses[lookup.bus].name));
  const std::vector<std::string> tuple = map_vector(lookup.values, [&](const Expression& value) {
    return show(witness.field, use.evaluator.values_of(value.root)[use.lane]);
  });
  const bool wraps = net_count % modulus_of(witness.field) == 0;
  return fmt::format("bus {}: the tuple ({}) has a net count of {}{}:",
                     quote(witness.air->buses[lookup.bus].name), fmt::join(tuple, ", "), net_count,
                     wraps ? ", which wraps around to 0; some count exceeds its weight" : "");
}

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
    Lookup& kept = rules.lookups.emplace_back(
        Lookup{.bus = lookup.bus, .weight = lookup.weight, .name = lookup.name});
    if (!buses[lookup.bus]) continue;
    kept.count.root = ids[lookup.count.root];
    if (!keeps_values) continue;
    for (const Expression& value : lookup.values) kept.values.push_back({.root = ids[value.root]});
  }
  return rules;
}

}  // namespace

std::vector<std::string> unbalanced_buses(const Witness& witness) {
  constexpr size_t kMostUsesOfASign = 4;
  const uint32_t modulus = modulus_of(witness.field);
  std::unordered_map<uint64_t, NetCount> net_counts;
  for_each_use(witness, [&](const Use& use) {
    const auto entry = net_counts.try_emplace(use.fingerprint).first;
    NetCount& net = entry->second;
    (use.table.lookups[use.lookup].weight == 0 ? net.offered : net.weighted) += use.count;
    if (net.total() == 0) net_counts.erase(entry);
  });
  std::erase_if(net_counts, [&](const auto& entry) { return entry.second.balances(modulus); });
  if (net_counts.empty()) return {};

  std::vector<Imbalance> imbalances;
  for_each_use(witness, [&](const Use& use) {
    const auto net_count = net_counts.find(use.fingerprint);
    if (net_count == net_counts.end()) return;
    auto known = std::ranges::find(imbalances, use.fingerprint, &Imbalance::fingerprint);
    if (known == imbalances.end()) {
      if (imbalances.size() == kMostFindings) return;
      known = imbalances.insert(
          known, {use.fingerprint, heading(witness, use, net_count->second.total())});
    }
    if (++known->n_uses[use.count < 0 ? 1 : 0] <= kMostUsesOfASign) {
      known->text += fmt::format("\n  {}from table {}, {}, row {}",
                                 witness.is_secret ? "" : fmt::format("count {} ", use.count),
                                 quote(use.table.name),
                                 lookup_role(use.lookup, use.table.lookups[use.lookup].name),
                                 use.evaluator.row_at(use.lane).index);
    }
  });

  std::vector<std::string> findings;
  for (const auto& [fingerprint, text, n_uses] : imbalances) {
    size_t n_more = 0;
    for (const size_t count : n_uses) n_more += count - std::min(count, kMostUsesOfASign);
    findings.push_back(n_more == 0 ? text : fmt::format("{}\n  and {} more", text, n_more));
  }
  if (const size_t n_more = net_counts.size() - imbalances.size(); n_more > 0) {
    findings.push_back(fmt::format("{} more tuples do not balance", n_more));
  }
  return findings;
}

Definition lookup_rules(const Definition& air, LookupPart part, const std::vector<bool>& buses) {
  Definition rules{.buses = air.buses};
  for (const Table& table : air.tables) rules.tables.push_back(rules_of(table, part, buses));
  return rules;
}

}  // namespace gyre::air
