#pragma once

// This folder says what is wrong with a trace, in words for the AIR's author. It runs on the host,
// for `gyre check`, and after a proof has failed.
//
//   witness  The tables' values and the public values.
//   finding  One message about a constraint that fails, or a tuple that does not balance.
//   count    How many times a row sends a lookup's tuple. A negative count receives it.
//   weight   The bound that the AIR declares on the absolute value of a count.
//
// Rows are named in execution order, from 0. Each list gives its first few findings in full, and
// then how many more there are.

#include <string>
#include <vector>

#include "gyre/air/check/row_evaluator.hpp"
#include "gyre/air/definition.hpp"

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

// What the text alone shows: columns and public values that nothing mentions, integers that are not
// what they seem, and buses with only one side.
std::vector<std::string> warnings_about(const Definition& air, uint32_t modulus);

// For a witness that satisfies its AIR: looks for others near it that do too, and that the author
// has not allowed. It does a fixed amount of work, so its silence proves nothing.
std::vector<std::string> probe(const Witness& witness);

enum class LookupPart { kCounts, kCountsAndValues };

// The AIR without its constraints and texts, and with only the nodes of this part of the lookups on
// the chosen buses. Tables, columns and lookups keep their numbers; other lookups count 0.
Definition lookup_rules(const Definition& air, LookupPart part, const std::vector<bool>& buses);

}  // namespace gyre::air
