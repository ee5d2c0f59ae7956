#pragma once

// A witness with a few cells changed, as the probe needs it: evaluated one row of one rule at a
// time. A *rule* is a constraint or a lookup, and a *site* is a rule on one row.

#include <compare>
#include <map>
#include <optional>
#include <vector>

#include "gyre/air/check/row_evaluator.hpp"

namespace gyre::air {

// Tables are numbered as in the witness. A public value is the cell of a table of its own.
struct Cell {
  static constexpr uint32_t kPublics = UINT32_MAX;

  uint32_t table = 0;
  uint32_t row = 0;
  uint32_t column = 0;

  bool is_public() const { return table == kPublics; }
  auto operator<=>(const Cell&) const = default;
};

struct Site {
  uint32_t row = 0;
  uint32_t table = 0;
  uint32_t rule = 0;  // The constraints, and then the lookups.

  auto operator<=>(const Site&) const = default;
};

struct Change {
  uint32_t value = 0;
  std::optional<Site> cause;  // The site that it mends. The first change has none.
};

using Changes = std::map<Cell, Change>;

class Variations {
 public:
  // A column that a rule reads, or a rule that reads a column.
  struct Link {
    uint32_t index = 0;
    int32_t offset = 0;

    auto operator<=>(const Link&) const = default;
  };

  struct Rule {
    std::vector<NodeId> nodes;  // Operands first.
    std::vector<Link> reads;
    std::vector<uint32_t> publics;
    std::vector<uint32_t> counted;  // The columns of a lookup's count.
  };

  explicit Variations(const Witness& witness);

  const Witness& witness() const { return witness_; }
  uint32_t modulus() const { return modulus_; }
  const Table& table(uint32_t index) const { return *witness_.tables[index].table; }
  uint32_t n_rows(uint32_t table) const { return 1U << witness_.tables[table].log_rows; }
  uint32_t n_columns(uint32_t index) const {
    return static_cast<uint32_t>(table(index).columns.size());
  }
  uint32_t n_rules(uint32_t index) const {
    return static_cast<uint32_t>(table(index).constraints.size() + table(index).lookups.size());
  }
  uint32_t moved(uint32_t table, uint32_t row, int32_t offset) const {
    return (row + offset) & (n_rows(table) - 1);
  }

  // False if its rules are too large to list.
  bool knows(uint32_t table) const { return tables_[table].is_known; }
  // Counts nodes, and so stands for time.
  uint64_t work() const { return work_; }
  void charge(uint64_t work) { work_ += work; }

  const Rule& rule_at(Site site) const { return tables_[site.table].rules[site.rule]; }
  // Null for a constraint.
  const Lookup* lookup_at(Site site) const;
  std::span<const Link> readers(uint32_t table, uint32_t column) const {
    return tables_[table].readers[column];
  }
  // Whether the count of the site's lookup reads the column.
  bool counts_by(Site site, uint32_t column) const;
  // Whether it says only how often a row is offered.
  bool is_multiplicity(uint32_t table, uint32_t column) const;
  std::vector<Site> sites_of(Cell cell) const;
  // Those on row 0, of each rule that reads the public value.
  std::span<const Site> first_sites_of_public(uint32_t index) const { return of_publics_[index]; }
  // The latest first, and then the public values.
  std::vector<Cell> cells_of(Site site) const;

  uint32_t value_of(Cell cell, const Changes& changes) const;
  // The value of a node that has no operands.
  uint32_t leaf(const Node& node, Site site, const Changes& changes) const;
  bool is_free(Cell cell);

  // Afterwards `result` has the site's expressions.
  void evaluate(Site site, const Changes& changes);
  uint32_t result(const Expression& expression) const { return results_[expression.root]; }
  uint32_t evaluate(Site site, const Expression& expression, const Changes& changes) {
    evaluate(site, changes);
    return result(expression);
  }

 private:
  struct TableRules {
    bool is_known = true;
    std::vector<Rule> rules;  // Then the conditions of the freedoms.
    std::vector<std::vector<Link>> readers;
    std::multimap<uint32_t, uint32_t> freedoms;  // By column.
  };

  void list_rules(uint32_t index);

  const Witness& witness_;
  uint32_t modulus_;
  std::vector<TableRules> tables_;
  std::vector<std::vector<Site>> of_publics_;
  std::vector<uint32_t> results_;  // By node.
  uint64_t work_ = 0;
};

}  // namespace gyre::air
