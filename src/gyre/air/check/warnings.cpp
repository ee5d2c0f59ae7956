// What may be wrong with an AIR or its counts, although every constraint holds and every bus
// balances.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gyre/air/check/check.hpp"
#include "gyre/air/expressions.hpp"
#include "gyre/air/heights.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

// Keeps the first few, and says how many more there were.
void shorten(std::vector<std::string>& warnings) {
  if (const size_t count = warnings.size(); count > kMostFindings) {
    warnings.resize(kMostFindings);
    warnings.push_back(fmt::format("{} more warnings", count - kMostFindings));
  }
}

// Also notes which public values the table mentions.
void warn_of_unread_columns(const Table& table, std::vector<bool>& is_public_read,
                            std::vector<std::string>& warnings) {
  const std::vector<bool> is_used = used_nodes(table);
  std::vector<bool> is_explained(table.columns.size());
  for (size_t id = 0; id < table.nodes.size(); ++id) {
    const Node& node = table.nodes[id];
    if (is_used[id] && node.op == Op::kColumn) is_explained[node.index] = true;
    if (is_used[id] && node.op == Op::kPublic) is_public_read[node.index] = true;
  }
  for (const Freedom& freedom : table.freedoms) is_explained[freedom.column] = true;
  for (size_t i = 0; i < is_explained.size(); ++i) {
    if (is_explained[i]) continue;
    warnings.push_back(fmt::format("table {}: no constraint or lookup mentions the column {}",
                                   quote(table.name), quote(table.columns[i])));
  }
}

// For each node, its size as an integer if it is a literal or a power of one, up to the modulus.
std::vector<uint64_t> literal_sizes(const Table& table, uint64_t modulus) {
  std::vector<uint64_t> sizes;
  for (const Node& node : table.nodes) {
    uint64_t size = node.op == Op::kInteger ? node.value : 0;
    if (node.op == Op::kLet || node.op == Op::kNeg) size = sizes[node.left];
    if (node.op == Op::kPow && sizes[node.left] > 1) {
      size = 1;
      for (uint64_t i = 0; i < node.value && size < modulus; ++i) size *= sizes[node.left];
    }
    sizes.push_back(std::min(size, modulus));
  }
  return sizes;
}

void warn_of_large_integers(const Table& table, uint32_t modulus,
                            std::vector<std::string>& warnings) {
  const std::vector<bool> is_used = used_nodes(table);
  const std::vector<uint64_t> sizes = literal_sizes(table, modulus);
  const std::vector<std::optional<uint32_t>> residues = literal_nodes(table, modulus);
  const auto search = [&](const Expression& expression) {
    for (NodeId id = expression.begin; id <= expression.root; ++id) {
      const Node& node = table.nodes[id];
      const bool is_cause = !has_operand(node.op) || sizes[node.left] < modulus;
      if (!is_used[id] || sizes[id] < modulus || !is_cause || node.text_end == 0) continue;
      warnings.push_back(fmt::format(
          "table {}, line {}: {} is not below the modulus {}, so it stands for {}; split a wide "
          "integer over several columns",
          quote(table.name), expression.line,
          quote(expression.text.substr(node.text_begin, node.text_end - node.text_begin)), modulus,
          residues[id].value_or(0)));
    }
  };
  for_each_root(table, search);
  for (const Let& let : table.lets) search(let.expression);
}

// A count that is not a literal could be on either side.
struct Sides {
  size_t n_lookups = 0;
  bool may_send = false;
  bool may_receive = false;

  void add(const Table& table, const Lookup& lookup) {
    const Node& count = table.nodes[lookup.count.root];
    ++n_lookups;
    may_send = may_send || count.op != Op::kNeg || table.nodes[count.left].op != Op::kInteger;
    may_receive = may_receive || count.op != Op::kInteger;
  }
};

// The absolute values of one count over some rows: their sum for each sign, and the largest.
struct Totals {
  uint64_t sent = 0;
  uint64_t received = 0;
  uint32_t largest = 0;

  void add(std::span<const uint32_t> counts, uint32_t modulus) {
    Totals own;
    for (const uint32_t count : counts) {
      const uint32_t negated = modulus - count;
      own.sent += count < negated ? count : 0;
      own.received += count < negated ? 0 : negated;
      own.largest = std::max(own.largest, std::min(count, negated));
    }
    add(own);
  }

  void add(const Totals& other) {
    sent += other.sent;
    received += other.received;
    largest = std::max(largest, other.largest);
  }
};

// Reading in stored order jumps about, and totals need no order unless a row is compared with
// another, or with a column that lies otherwise.
TableValues in_any_order(TableValues values) {
  for (const Node& node : values.table->nodes) {
    if (node.op == Op::kFixed || node.op == Op::kFirst || node.op == Op::kLast ||
        node.offset != 0) {
      return values;
    }
  }
  for (HostColumn& column : values.columns) column.is_stored_order = false;
  return values;
}

// The totals of each of the table's counts, by its root node.
std::map<NodeId, Totals> totals_of(const Witness& witness, const TableValues& values) {
  std::map<NodeId, Totals> totals;
  for (const Lookup& lookup : values.table->lookups) totals[lookup.count.root];
  std::vector<std::map<NodeId, Totals>> found;
  for_each_tile(
      witness, in_any_order(values), [&](size_t n_workers) { found.assign(n_workers, totals); },
      [&](const RowEvaluator& tile, size_t worker) {
        for (auto& [root, own] : found[worker])
          own.add(tile.values_of(root), modulus_of(witness.field));
      });
  for (const std::map<NodeId, Totals>& of_worker : found) {
    for (const auto& [root, own] : of_worker) totals[root].add(own);
  }
  return totals;
}

}  // namespace

std::vector<std::string> warnings_about(const Definition& air, uint32_t modulus) {
  std::vector<std::string> warnings;
  std::vector<Sides> buses(air.buses.size());
  std::vector<bool> is_public_read(air.publics.size());
  for (const Table& table : air.tables) {
    warn_of_unread_columns(table, is_public_read, warnings);
    warn_of_large_integers(table, modulus, warnings);
    for (const Lookup& lookup : table.lookups) buses[lookup.bus].add(table, lookup);
  }
  for (const Table& table : air.tables) {
    for (const uint32_t index : table.publics) {
      if (is_public_read[index]) continue;
      is_public_read[index] = true;
      warnings.push_back(fmt::format(
          "table {}: no constraint or lookup mentions the public value {}, so any value passes",
          quote(table.name), quote(air.publics[index])));
    }
  }
  for (size_t i = 0; i < buses.size(); ++i) {
    if (buses[i].n_lookups == 1 || !buses[i].may_send || !buses[i].may_receive) {
      warnings.push_back(fmt::format("bus {} has only one side", quote(air.buses[i].name)));
    }
  }
  shorten(warnings);
  return warnings;
}

CountSurvey survey_counts(const Witness& witness) {
  const uint32_t modulus = modulus_of(witness.field);
  const std::vector<Bus>& buses = witness.air->buses;
  CountSurvey survey{.may_wrap = std::vector<bool>(buses.size())};
  std::vector<Totals> of_buses(buses.size());
  for (const TableValues& values : witness.tables) {
    const Table& table = *values.table;
    if (table.lookups.empty()) continue;
    const std::map<NodeId, Totals> totals = totals_of(witness, values);
    for (size_t k = 0; k < table.lookups.size(); ++k) {
      const Lookup& lookup = table.lookups[k];
      const Totals& own = totals.at(lookup.count.root);
      Totals& bus = of_buses[lookup.bus];
      bus.add(own);
      if (std::max(bus.sent, bus.received) >= modulus) survey.may_wrap[lookup.bus] = true;
      if (lookup.weight == 0 || own.largest <= lookup.weight) continue;
      survey.warnings.push_back(fmt::format(
          "table {}, {}: its count on the bus {} reaches {}, but its weight is {}; raise "
          "the weight, or make it 0 on the side that offers values",
          quote(table.name), lookup_role(k, lookup.name), quote(buses[lookup.bus].name),
          witness.is_secret ? "a greater size" : fmt::format("a size of {}", own.largest),
          lookup.weight));
    }
  }
  shorten(survey.warnings);
  return survey;
}

}  // namespace gyre::air
