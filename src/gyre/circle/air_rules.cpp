#include "gyre/circle/air_rules.hpp"

#include <algorithm>

#include "gyre/air/heights.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/circle/tree_layout.hpp"
#include "gyre/math/circle.hpp"

namespace gyre::circle {
namespace {

constexpr uint32_t kMaxDegree = kDegreeLimits.constraint;

uint32_t tuple_degree(const air::Table& table, const air::Lookup& lookup) {
  uint32_t degree = 0;
  for (const air::Expression& value : lookup.values) {
    degree = std::max(degree, table.nodes[value.root].degree);
  }
  return degree;
}

uint32_t count_degree(const air::Table& table, const air::Lookup& lookup) {
  return table.nodes[lookup.count.root].degree;
}

// The degree of column · Π denominators - Σ count · Π other denominators.
size_t batch_degree(const air::Table& table, const LookupBatch& batch) {
  size_t denominator = 0;
  for (const uint32_t index : batch) denominator += tuple_degree(table, table.lookups[index]);
  size_t degree = denominator + 1;
  for (const uint32_t index : batch) {
    const air::Lookup& lookup = table.lookups[index];
    degree =
        std::max(degree, denominator - tuple_degree(table, lookup) + count_degree(table, lookup));
  }
  return degree;
}

void require_low_batches(const air::Definition& air, const air::Table& table) {
  const std::vector<LookupBatch> batches = batches_of(table);
  for (size_t i = 0; i < batches.size(); ++i) {
    if (const size_t degree = batch_degree(table, batches[i]); degree > kMaxDegree) {
      fail_input(
          "{}: table {}: the lookups of batch {} make a constraint of degree {}, and the limit is "
          "{}; give some of them another batch",
          air.origin, quote(table.name), i, degree, kMaxDegree);
    }
  }
}

std::optional<uint32_t> unless_absent(uint32_t log_rows) {
  return log_rows == 0 ? std::nullopt : std::optional(log_rows);
}

}  // namespace

std::vector<LookupBatch> batches_of(const air::Table& table) {
  const auto can_pair = [&](const air::Lookup& lookup) {
    return tuple_degree(table, lookup) <= 1 && count_degree(table, lookup) <= 2;
  };
  std::vector<LookupBatch> batches;
  for (uint32_t i = 0; i < table.lookups.size(); ++i) {
    const air::Lookup& lookup = table.lookups[i];
    if (lookup.batch) {
      batches.resize(std::max<size_t>(batches.size(), *lookup.batch + 1));
      batches[*lookup.batch].push_back(i);
    } else if (i > 0 && batches.back().size() == 1 && can_pair(table.lookups[i - 1]) &&
               can_pair(lookup)) {
      batches.back().push_back(i);
    } else {
      batches.push_back({i});
    }
  }
  return batches;
}

void require_provable(const air::Definition& air) {
  for (const air::Table& table : air.tables) {
    if (table.log_rows == 0U || table.log_max_rows == 0U) {
      fail_input("{}: table {}: a Circle STARK needs at least 2 rows", air.origin,
                 quote(table.name));
    }
  }
  const auto require_batches = [](const air::Definition& plain) {
    for (const air::Table& table : plain.tables) require_low_batches(plain, table);
  };
  if (air::highest_degrees(air).is_within(kDegreeLimits)) return require_batches(air);
  require_batches(air::lowered(air, kDegreeLimits));
}

void require_valid_height(const air::Table& table, uint32_t log_rows, const Settings& settings) {
  if (log_rows + settings.log_blowup > kMaxLogDomainSize) {
    fail_input("table {} has 2^{} rows, and with a log blowup of {} the limit is 2^{}",
               quote(table.name), log_rows, settings.log_blowup,
               kMaxLogDomainSize - settings.log_blowup);
  }
  air::require_allowed_height(table, unless_absent(log_rows));
}

void require_valid_heights(const air::Definition& air, std::span<const uint32_t> log_rows,
                           const Settings& settings) {
  settings.validate();
  for (size_t i = 0; i < air.tables.size(); ++i) {
    require_valid_height(air.tables[i], log_rows[i], settings);
  }
  const uint32_t log_tallest = std::ranges::max(log_rows);
  if (log_tallest == 0) fail_input("every table is absent");
  require_valid_folds(settings, log_tallest);
  air::Heights heights(log_rows.size());
  std::ranges::transform(log_rows, heights.begin(), unless_absent);
  air::require_counts_cannot_wrap(air, heights, M31::kModulus);
}

}  // namespace gyre::circle
