#pragma once

// Says what is wrong with a witness, in words for the AIR's author. Rows count from 0. Each list
// gives its first few findings in full, and then how many more there are.

#include <string>
#include <vector>

#include "gyre/air/check/row_evaluator.hpp"

namespace gyre::air {

inline constexpr size_t kMostFindings = 10;

std::vector<std::string> failing_constraints(const Witness& witness);
std::vector<std::string> unbalanced_buses(const Witness& witness);

// Columns that nothing constrains, and buses with only one side.
std::vector<std::string> warnings_about(const Definition& air);

}  // namespace gyre::air
