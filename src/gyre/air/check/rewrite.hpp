#pragma once

// A copy of a small witness, which the probe can rewrite whole and then put back.

#include <map>
#include <vector>

#include "gyre/air/check/variation.hpp"

namespace gyre::air {

// A bus, and then the values of a lookup on it.
using BusTuple = std::vector<uint32_t>;
// The tuples whose counts do not add up to zero, each with that sum.
using Balance = std::map<BusTuple, uint32_t>;

class Rewrite {
 public:
  // What handling one tuple of a balance costs, in nodes.
  static constexpr uint64_t kWorkOfATuple = 16;

  Rewrite(Variations& original, uint64_t most_work);
  Rewrite(const Rewrite&) = delete;
  Rewrite& operator=(const Rewrite&) = delete;

  // Of the copy as it now is.
  Variations& variations() { return variations_; }
  Variations& original() { return original_; }
  bool is_spent() const { return original_.work() + variations_.work() >= most_work_; }

  void set(Cell cell, uint32_t value);
  // Keeps only its first rows. It must have no fixed columns.
  void cut(uint32_t table, uint32_t log_rows) { witness_.tables[table].log_rows = log_rows; }
  Changes changes() const;
  void restore();

  // Afterwards `variations().result` has the site's expressions.
  BusTuple tuple_at(Site site);
  void add(Balance& balance, Site site);
  // Whether it reads only cells that no rewrite changes.
  bool is_given(Site site);

  // Gives each offer the count that its uses need.
  void recount_offers();
  // By `check`'s own evaluators, so that no fault in a search can make a finding.
  bool passes();

 private:
  Witness copy_cells();
  uint32_t& cell_at(Cell cell);
  void take_up(Balance& balance, Site offer);

  Variations& original_;
  uint64_t most_work_;
  std::vector<std::vector<std::vector<uint32_t>>> cells_;  // By table, column and row.
  Witness witness_;
  Variations variations_;
  std::vector<Cell> written_;
};

// What evaluating every rule on every row costs.
uint64_t work_of_a_pass(const Variations& variations);

}  // namespace gyre::air
