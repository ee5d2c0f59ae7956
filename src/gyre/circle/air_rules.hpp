#pragma once

// What Stwo's protocol asks of an AIR and of its heights.

#include <span>
#include <vector>

#include "gyre/air/lowering.hpp"
#include "gyre/circle/settings.hpp"

namespace gyre::circle {

// Indices of the lookups that share four columns of the lookup tree.
using LookupBatch = std::vector<uint32_t>;

std::vector<LookupBatch> batches_of(const air::Table& table);

// Stwo splits the composition polynomial once, which leaves room for cubics.
inline constexpr air::Degrees kDegreeLimits{3, 2};

// Refuses what no trace could be proved for: a batch of too high a degree, or a table of one row.
void require_provable(const air::Definition& air);

// Both refuse heights that the AIR or the settings rule out. An absent table's log height is zero.
void require_valid_height(const air::Table& table, uint32_t log_rows, const Settings& settings);
void require_valid_heights(const air::Definition& air, std::span<const uint32_t> log_rows,
                           const Settings& settings);

}  // namespace gyre::circle
