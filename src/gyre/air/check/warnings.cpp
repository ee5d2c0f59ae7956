#include <fmt/core.h>

#include "gyre/air/check/check.hpp"
#include "gyre/air/usage.hpp"
#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

void warn_of_free_columns(const Table& table, std::vector<std::string>& warnings) {
  const std::vector<bool> is_used = used_nodes(table);
  std::vector<bool> is_read(table.columns.size());
  for (size_t id = 0; id < table.nodes.size(); ++id) {
    if (is_used[id] && table.nodes[id].op == Op::kColumn) is_read[table.nodes[id].index] = true;
  }
  for (size_t i = 0; i < is_read.size(); ++i) {
    if (is_read[i]) continue;
    warnings.push_back(fmt::format("table {}: no constraint or lookup mentions the column {}",
                                   quote(table.name), quote(table.columns[i])));
  }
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

}  // namespace

std::vector<std::string> warnings_about(const Definition& air) {
  std::vector<std::string> warnings;
  std::vector<Sides> buses(air.buses.size());
  for (const Table& table : air.tables) {
    warn_of_free_columns(table, warnings);
    for (const Lookup& lookup : table.lookups) buses[lookup.bus].add(table, lookup);
  }
  for (size_t i = 0; i < buses.size(); ++i) {
    if (buses[i].n_lookups == 1 || !buses[i].may_send || !buses[i].may_receive) {
      warnings.push_back(fmt::format("bus {} has only one side", quote(air.buses[i].name)));
    }
  }
  shorten(warnings);
  return warnings;
}

void shorten(std::vector<std::string>& warnings) {
  if (const size_t count = warnings.size(); count > kMostFindings) {
    warnings.resize(kMostFindings);
    warnings.push_back(fmt::format("{} more warnings", count - kMostFindings));
  }
}

}  // namespace gyre::air
