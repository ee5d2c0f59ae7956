#include "gyre/protocol/plain_air.hpp"

#include <bit>

#include "gyre/air/recipe.hpp"
#include "gyre/base/fail.hpp"

namespace gyre::protocol {
namespace {

bool lacks_height(const air::FixedGroup& group) { return group.has_formulas() && !group.log_rows; }

// A SWIRL key commits to an absent table's fixed columns too.
uint32_t log_rows_when_absent(const AirState& air, const air::Table& table) {
  const std::optional<uint32_t> file = air::first_fixed_file(air.definition, table);
  return file ? static_cast<uint32_t>(std::countr_zero(air.n_fixed_rows(*file))) : 0;
}

}  // namespace

bool needs_heights(const AirState& air) {
  return std::ranges::any_of(air.definition.fixed_groups, lacks_height);
}

Air plain_air(const Air& air, const air::Heights& heights, std::optional<air::Degrees> limits) {
  const AirState& written = state_of(air);
  const air::Definition& definition = written.definition;
  if (limits && written.degrees.is_within(*limits)) limits.reset();
  if (written.is_derived || (!limits && !definition.recipe)) return air;

  std::vector<uint32_t> key;
  for (const air::FixedGroup& group : definition.fixed_groups) {
    if (!lacks_height(group)) continue;
    const std::optional<uint32_t> log_rows = heights[group.table];
    key.push_back(log_rows ? *log_rows
                           : log_rows_when_absent(written, definition.tables[group.table]));
  }
  key.push_back(limits ? limits->constraint : 0);
  return written.derived(key, [&] {
    air::Definition plain = limits ? air::lowered(definition, *limits) : definition;
    size_t n_given = 0;
    for (air::FixedGroup& group : plain.fixed_groups) {
      if (lacks_height(group)) group.log_rows = key[n_given++];
    }
    return plain;
  });
}

Air plain_air(const Air& air, const Statement& claimed) {
  const AirState& written = state_of(air);
  air::Heights heights(written.definition.tables.size());
  for (size_t i = 0; i < std::min(heights.size(), claimed.tables.size()); ++i) {
    const uint64_t n_rows = claimed.tables[i].n_rows;
    if (n_rows != 0) heights[i] = std::countr_zero(n_rows);
  }
  const ProveOptions options{.swirl = {.params = claimed.swirl}};
  return plain_air(air, heights, written.system.degree_limits(written, options));
}

void require_whole_traces(const AirState& air, std::string_view what) {
  const std::shared_ptr<const air::Recipe>& recipe = air.definition.recipe;
  if ((!air.is_derived && recipe && recipe->changes_traces) || needs_heights(air)) {
    fail_input("{} takes no AIR that Gyre computes traces or heights for, as it does for {}", what,
               air.definition.origin);
  }
}

void require_plain(const AirState& air, std::string_view what) {
  require_whole_traces(air, what);
  if (!air.degrees.is_within(air.system.degree_limits(air, {}))) {
    fail_input("{} does not lower degrees, and {} has one that is too high", what,
               air.definition.origin);
  }
}

}  // namespace gyre::protocol
