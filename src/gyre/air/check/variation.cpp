#include "gyre/air/check/variation.hpp"

#include <algorithm>

#include "gyre/air/expressions.hpp"

namespace gyre::air {
namespace {

// Rules that share a let each list its nodes, so the lists may be far larger than the AIR.
constexpr size_t kMostListingsOfANode = 32;
constexpr size_t kSpareListings = size_t{1} << 18;

std::vector<std::vector<NodeId>> roots_of_rules(const Table& table) {
  std::vector<std::vector<NodeId>> rules;
  rules.reserve(table.constraints.size() + table.lookups.size() + table.freedoms.size());
  for (const Expression& constraint : table.constraints) rules.push_back({constraint.root});
  for (const Lookup& lookup : table.lookups) {
    rules.push_back({lookup.count.root});
    for (const Expression& value : lookup.values) rules.back().push_back(value.root);
  }
  for (const Freedom& freedom : table.freedoms) {
    rules.push_back(freedom.when ? std::vector{freedom.when->root} : std::vector<NodeId>{});
  }
  return rules;
}

// `marks` has `mark` for none of the nodes yet.
std::vector<NodeId> nodes_under(const Table& table, std::vector<NodeId> pending,
                                std::vector<size_t>& marks, size_t mark) {
  std::vector<NodeId> nodes;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (std::exchange(marks[id], mark) == mark) continue;
    nodes.push_back(id);
    if (has_operand(table.nodes[id].op)) pending.push_back(table.nodes[id].left);
    if (is_binary(table.nodes[id].op)) pending.push_back(table.nodes[id].right);
  }
  std::ranges::sort(nodes);
  return nodes;
}

template <class T>
void make_distinct(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace

Variations::Variations(const Witness& witness)
    : witness_(witness),
      modulus_(modulus_of(witness.field)),
      tables_(witness.tables.size()),
      of_publics_(witness.public_values.size()) {
  for (uint32_t index = 0; index < tables_.size(); ++index) list_rules(index);
}

void Variations::list_rules(uint32_t index) {
  const Table& own = table(index);
  TableRules& listed = tables_[index];
  listed.readers.resize(own.columns.size());
  results_.resize(std::max(results_.size(), own.nodes.size()));
  for (uint32_t i = 0; i < own.freedoms.size(); ++i) {
    listed.freedoms.emplace(own.freedoms[i].column, i);
  }
  std::vector<size_t> marks(own.nodes.size());
  size_t n_walks = 0;
  size_t n_listed = 0;
  for (const std::vector<NodeId>& roots : roots_of_rules(own)) {
    const auto number = static_cast<uint32_t>(listed.rules.size());
    Rule& rule = listed.rules.emplace_back(Rule{nodes_under(own, roots, marks, ++n_walks)});
    n_listed += rule.nodes.size();
    listed.is_known = n_listed <= kSpareListings + kMostListingsOfANode * own.nodes.size();
    if (!listed.is_known) return;
    if (number >= own.constraints.size() + own.lookups.size()) continue;
    for (const NodeId id : rule.nodes) {
      const Node& node = own.nodes[id];
      if (node.op == Op::kColumn) rule.reads.push_back({node.index, node.offset});
      if (node.op == Op::kPublic) rule.publics.push_back(node.index);
    }
    if (const Lookup* lookup = lookup_at({0, index, number})) {
      for (const NodeId id : nodes_under(own, {lookup->count.root}, marks, ++n_walks)) {
        if (own.nodes[id].op == Op::kColumn) rule.counted.push_back(own.nodes[id].index);
      }
    }
    make_distinct(rule.counted);
    make_distinct(rule.reads);
    make_distinct(rule.publics);
    for (const auto [column, offset] : rule.reads)
      listed.readers[column].push_back({number, offset});
    for (const uint32_t value : rule.publics) of_publics_[value].push_back({0, index, number});
  }
}

const Lookup* Variations::lookup_at(Site site) const {
  const Table& own = table(site.table);
  const size_t n_constraints = own.constraints.size();
  return site.rule < n_constraints ? nullptr : &own.lookups[site.rule - n_constraints];
}

bool Variations::counts_by(Site site, uint32_t column) const {
  return std::ranges::binary_search(rule_at(site).counted, column);
}

bool Variations::is_multiplicity(uint32_t table, uint32_t column) const {
  return std::ranges::all_of(readers(table, column), [&](Link reader) {
    const Site site{0, table, reader.index};
    return counts_by(site, column) && lookup_at(site)->weight == 0;
  });
}

std::vector<Site> Variations::sites_of(Cell cell) const {
  std::vector<Site> sites;
  for (const auto [rule, offset] : readers(cell.table, cell.column)) {
    sites.push_back({moved(cell.table, cell.row, -offset), cell.table, rule});
  }
  return sites;
}

std::vector<Cell> Variations::cells_of(Site site) const {
  const Rule& rule = rule_at(site);
  std::vector<Cell> cells;
  cells.reserve(rule.reads.size() + rule.publics.size());
  for (const auto [column, offset] : rule.reads) {
    cells.push_back({site.table, moved(site.table, site.row, offset), column});
  }
  std::ranges::sort(cells, std::greater{});
  for (const uint32_t index : rule.publics) cells.push_back({Cell::kPublics, 0, index});
  return cells;
}

uint32_t Variations::value_of(Cell cell, const Changes& changes) const {
  if (const auto change = changes.find(cell); change != changes.end()) return change->second.value;
  if (cell.is_public()) return witness_.public_values[cell.column];
  const TableValues& values = witness_.tables[cell.table];
  return values.columns[cell.column].at({cell.row}, values.log_rows);
}

bool Variations::is_free(Cell cell) {
  if (cell.is_public()) return false;
  const Table& own = table(cell.table);
  const auto [begin, end] = tables_[cell.table].freedoms.equal_range(cell.column);
  return std::any_of(begin, end, [&](const auto& entry) {
    const auto rule =
        static_cast<uint32_t>(own.constraints.size() + own.lookups.size() + entry.second);
    const std::optional<Expression>& when = own.freedoms[entry.second].when;
    return !when || evaluate({cell.row, cell.table, rule}, *when, {}) != 0;
  });
}

uint32_t Variations::leaf(const Node& node, Site site, const Changes& changes) const {
  const TableValues& values = witness_.tables[site.table];
  const uint32_t row = moved(site.table, site.row, node.offset);
  switch (node.op) {
    case Op::kColumn: return value_of({site.table, row, node.index}, changes);
    case Op::kFixed: return values.fixed_columns[node.index].at({row}, values.log_rows);
    case Op::kPublic: return value_of({Cell::kPublics, 0, node.index}, changes);
    case Op::kFirst: return row == 0 ? 1 : 0;
    case Op::kLast: return row + 1 == n_rows(site.table) ? 1 : 0;
    default: return static_cast<uint32_t>(node.value % modulus_);
  }
}

void Variations::evaluate(Site site, const Changes& changes) {
  const std::vector<Node>& nodes = table(site.table).nodes;
  const std::vector<NodeId>& ids = rule_at(site).nodes;
  work_ += ids.size();
  for (const NodeId id : ids) {
    const Node& node = nodes[id];
    results_[id] = has_operand(node.op)
                       ? apply(node, results_[node.left], results_[node.right], modulus_)
                       : leaf(node, site, changes);
  }
}

}  // namespace gyre::air
