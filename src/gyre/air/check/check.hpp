#pragma once

// Says what is wrong with a witness, in words for the AIR's author. Rows count from 0. Each list
// gives its first few findings in full, and then how many more there are.

#include <string>
#include <vector>

#include "gyre/air/check/row_evaluator.hpp"

namespace gyre::air {

inline constexpr size_t kMostFindings = 10;

std::vector<std::string> failing_constraints(const Witness& witness);
// Over the integers: counts that add up to a multiple of the modulus do not balance.
std::vector<std::string> unbalanced_buses(const Witness& witness);

struct CountSurvey {
  // By bus: whether its counts of one sign reach the modulus. If they do not, a balance modulo the
  // prime is one over the integers.
  std::vector<bool> may_wrap;
  std::vector<std::string> warnings;  // Counts beyond their weights.
};

CountSurvey survey_counts(const Witness& witness);

// Columns that nothing constrains, and buses with only one side.
std::vector<std::string> warnings_about(const Definition& air);

// Keeps the first few, and says how many more there were.
void shorten(std::vector<std::string>& warnings);

}  // namespace gyre::air
