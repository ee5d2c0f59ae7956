#pragma once

// Writes a table of a rewrite from its rules alone, one *step* at a time. A step finds one cell of
// each column from the cells before it. They lie on one row, except in a *delayed* column, such as
// a carry, which only rules that also read a later row can determine.
//
// It deduces a cell from a linear constraint, from the digits of a number, or from the only tuple
// that fits the known part of a lookup. It guesses the others. Its result may break the AIR.

#include <optional>
#include <vector>

#include "gyre/air/check/linear_form.hpp"
#include "gyre/air/check/ranges.hpp"

namespace gyre::air {

class RowSolver {
 public:
  enum class Progress : uint8_t { kToExamine, kWaiting, kDone };

  struct Step {
    int64_t number = 0;
    Unknowns unknowns;
    std::vector<Progress> rules;
    Balance pending;  // Of the buses without offers, so far.
  };

  RowSolver(Rewrite& rewrite, const Offers& offers, uint32_t table);

  // `of_others` is what the other tables leave pending, and this one's sites that cannot change.
  // `outputs` marks the public values to find.
  Step begin(uint32_t number, Balance of_others, std::vector<bool> outputs);
  Step copy_of(const Step& step);
  void assign(Step& step, Cell cell, uint32_t value);
  // These two return false at a contradiction, or when the rewrite's work is spent.
  bool deduce(Step& step);
  bool run_to_end(Step step);

  // Keeps the first value that leads to no contradiction, if there is one.
  bool guess(Step& step, Cell cell);

  // Those without a bound come first, since the digits of a number follow from them. Of those,
  // flags that many rules read come first.
  std::vector<Cell> unknown_cells(const Step& step) const;

 private:
  using KnownValues = std::vector<std::optional<uint32_t>>;

  bool is_only_on_last_row(uint32_t rule);
  void find_delays();

  std::optional<uint32_t> row_at(int64_t row) const;
  void open(Step& step);
  bool examine(Step& step, Site site);
  bool examine_lookup(Step& step, Site site, const Lookup& lookup);
  bool equate(Step& step, const Expression& expression, uint32_t wanted);
  bool fits(const BusTuple& tuple, const KnownValues& known);
  std::vector<BusTuple> fitting_tuples(const Step& step, const KnownValues& known, uint32_t count);

  Rewrite& rewrite_;
  Variations& variations_;
  const Offers& offers_;
  uint32_t table_;
  PartialEvaluator evaluator_;
  std::vector<int64_t> delays_;  // By column: a cell's step, less its row.
  std::vector<int64_t> leads_;   // By rule: a site's step, less its row.
  int64_t most_lead_ = 0;
  Bounds bounds_;
  std::vector<uint32_t> columns_;  // Those to find, in the order of `unknown_cells`.
};

}  // namespace gyre::air
