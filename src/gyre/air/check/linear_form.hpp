#pragma once

// Evaluates a site while some of its cells are unknown, and solves what is linear in those.

#include <optional>
#include <span>
#include <vector>

#include "gyre/air/check/variation.hpp"

namespace gyre::air {

// At most one cell of each column of a table, and some public values.
struct Unknowns {
  static constexpr uint32_t kNoRow = UINT32_MAX;

  std::vector<uint32_t> rows;  // By column.
  std::vector<bool> publics;
};

// The constant, plus each unknown times its coefficient.
struct LinearForm {
  struct Term {
    Cell cell;
    uint32_t coefficient = 0;  // Not 0.
  };

  uint32_t constant = 0;
  std::vector<Term> terms;
};

class PartialEvaluator {
 public:
  explicit PartialEvaluator(Variations& variations) : variations_(variations) {}

  void evaluate(Site site, const Unknowns& unknowns);

  // These take an expression of the site that was evaluated last. A known factor of 0 makes a
  // product known, so a constraint that is switched off has no unknowns.
  std::optional<uint32_t> value_of(const Expression& expression) const;
  std::optional<LinearForm> form_of(const Expression& expression);

 private:
  struct Partial {
    uint32_t value = 0;   // With 0 for each unknown.
    uint32_t degree = 0;  // In the unknowns. 2 stands for any higher one too.
  };

  static uint32_t degree_from(const Node& node, Partial left, Partial right);
  Cell cell_of(const Node& node) const;
  void pass_down(const Node& node, uint64_t slope);

  Variations& variations_;
  Site site_;
  std::vector<Partial> partials_;  // By node.
  std::vector<uint32_t> slopes_;   // Of the root, in each node. They are 0 between calls.
};

// The x for which `constant + slope * x` is 0.
uint32_t root_of(uint64_t constant, uint64_t slope, Variations& variations);

// A number above the values of each column of a table and of each public value, or 0 if none is
// known.
struct Bounds {
  std::vector<uint32_t> columns;
  std::vector<uint32_t> publics;

  uint32_t of(Cell cell) const { return (cell.is_public() ? publics : columns)[cell.column]; }
};

// Solves forms such as `x - low - 256 * high`, whose unknowns are the digits of a number.
class Digits {
 public:
  Digits(const LinearForm& form, const Bounds& bounds, uint32_t modulus);

  // Whether the bounds leave at most one solution.
  bool are_unique() const { return are_unique_; }
  // It needs that. Nothing means that the number does not fit the digits.
  std::optional<Changes> solve() const;

 private:
  struct Place {
    uint64_t weight = 0;
    uint64_t bound = 0;
    Cell cell;
  };

  std::vector<Place> places_;  // The lowest first.
  uint64_t number_ = 0;
  bool are_unique_ = false;
};

}  // namespace gyre::air
