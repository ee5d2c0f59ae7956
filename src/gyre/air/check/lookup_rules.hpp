#pragma once

#include <vector>

#include "gyre/air/definition.hpp"

namespace gyre::air {

enum class LookupPart { kCounts, kCountsAndValues };

// The AIR without its constraints and texts, and with only the nodes of this part of the lookups on
// the chosen buses. Tables, columns and lookups keep their numbers; other lookups count 0.
Definition lookup_rules(const Definition& air, LookupPart part, const std::vector<bool>& buses);

}  // namespace gyre::air
