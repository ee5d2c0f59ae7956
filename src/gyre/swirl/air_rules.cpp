#include "gyre/swirl/air_rules.hpp"

#include "gyre/air/expressions.hpp"
#include "gyre/air/lowering.hpp"
#include "gyre/air/parse/value.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/layout.hpp"

namespace gyre::swirl {
namespace {

// Visits each expression that is a constraint or part of a lookup, with what messages call it.
template <class Visit>
void for_each_named_root(const air::Table& table, Visit visit) {
  for (size_t i = 0; i < table.constraints.size(); ++i) {
    visit(table.constraints[i], air::constraint_role(i, table.constraints[i].name));
  }
  for (size_t i = 0; i < table.lookups.size(); ++i) {
    const air::Lookup& lookup = table.lookups[i];
    for (size_t k = 0; k < lookup.values.size(); ++k) {
      visit(lookup.values[k], air::lookup_value_role(i, k));
    }
    visit(lookup.count, air::lookup_count_role(i));
  }
}

void require_near_rows(const air::Definition& air, const air::Table& table) {
  const std::vector<bool> is_used = air::used_nodes(table);
  const auto require = [&](const air::Expression& expression, const std::string& role) {
    for (air::NodeId id = expression.begin; id <= expression.root; ++id) {
      const air::Node& node = table.nodes[id];
      if (!is_used[id] || node.offset == 0 || node.offset == 1) continue;
      const air::Place place{air.origin, expression.line, table.name, role};
      place.fail_in(expression.text, node.text_begin, node.text_end,
                    fmt::format("SWIRL reads only a row and the next, and this is at offset {}",
                                node.offset));
    }
  };
  for_each_named_root(table, require);
  for (const air::Let& let : table.lets) require(let.expression, air::let_role(let.name));
}

}  // namespace

std::vector<uint32_t> common_columns(const air::Table& table) {
  std::vector<bool> is_cached(table.columns.size());
  for (const std::vector<uint32_t>& group : table.cached) {
    for (const uint32_t column : group) is_cached[column] = true;
  }
  std::vector<uint32_t> columns;
  for (uint32_t column = 0; column < is_cached.size(); ++column) {
    if (!is_cached[column]) columns.push_back(column);
  }
  return columns;
}

std::vector<uint32_t> part_widths(const air::Table& table) {
  std::vector<uint32_t> widths{static_cast<uint32_t>(table.columns.size())};
  if (!table.fixed_columns.empty()) {
    widths.push_back(static_cast<uint32_t>(table.fixed_columns.size()));
  }
  for (const std::vector<uint32_t>& group : table.cached) {
    widths.push_back(static_cast<uint32_t>(group.size()));
    widths.front() -= widths.back();
  }
  return widths;
}

void require_provable(const air::Definition& air) {
  for (const air::Table& table : air.tables) {
    if (table.columns.empty()) {
      fail_input("{}: table {}: SWIRL needs a column that is not fixed", air.origin,
                 quote(table.name));
    }
    require_near_rows(air, table);
  }
  for (const air::Bus& bus : air.buses) {
    if (bus.number > kMaxBusNumber) {
      fail_input("{}: bus {} has the number {}, and under SWIRL the limit is {}", air.origin,
                 quote(bus.name), bus.number, kMaxBusNumber);
    }
  }
}

void require_all_constraints(const air::Definition& air) {
  for (const air::Table& table : air.tables) {
    if (states_constraints(table)) continue;
    fail_input(
        "{}: table {} has neither constraints nor lookups, so under SWIRL it needs a key that has "
        "them",
        air.origin, quote(table.name));
  }
}

void require_within(const Params& params, const air::Definition& air, const air::Table& table) {
  if (!air::highest_degrees(table).is_within({params.max_degree, params.max_degree})) {
    fail_input("{}: table {} has a degree above the limit of {}", air.origin, quote(table.name),
               params.max_degree);
  }
  // The bus's number is one more value of a message.
  const uint64_t most_values = (uint64_t{1} << params.log_max_message_length) - 1;
  for (size_t i = 0; i < table.lookups.size(); ++i) {
    const std::vector<air::Expression>& values = table.lookups[i].values;
    if (values.size() <= most_values) continue;
    const std::string role = air::lookup_role(i);
    const air::Place place{air.origin, values[0].line, table.name, role};
    place.fail(fmt::format("it has {}, and under these settings the limit is {}",
                           counted(values.size(), "value"), most_values));
  }
}

void require_stackable(const Params& params, const air::Table& table, uint32_t log_rows) {
  if (log_rows > params.log_stacked_height) {
    fail_input("table {} has 2^{} rows, but the stacked height is 2^{}", quote(table.name),
               log_rows, params.log_stacked_height);
  }
}

void require_valid_heights(const air::Definition& air, const Key& key,
                           const air::Heights& heights) {
  for (size_t i = 0; i < air.tables.size(); ++i) {
    const air::Table& table = air.tables[i];
    const std::optional<uint32_t> log_rows = heights[i];
    air::require_allowed_height(table, log_rows);
    if (log_rows) {
      require_stackable(key.params, table, *log_rows);
    } else if (key.tables[i].is_required) {
      fail_input("table {} is missing, and the key requires it", quote(table.name));
    }
  }
  air::require_counts_cannot_wrap(air, heights, BabyBear::kModulus);
  make_layout(key, heights);
}

}  // namespace gyre::swirl
