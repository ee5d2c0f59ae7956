// Both steps read only the first `rows` points of each extension, which determine it.

#include "gyre/circle/prover/quotients.hpp"

#include "gyre/shard/pointwise.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

Domain determining_domain(const StarkLayout& layout, uint32_t log_rows) {
  return Domain::canonical(log_rows + layout.settings.log_blowup).head(log_rows);
}

// Columns are combined at their own height, and only the sums are lifted.
shard::LiftedSum combine_columns(shard::Rank& rank, const StarkLayout& layout,
                                 const TreeColumns& extensions, const PointQuotient& quotient) {
  struct Terms {
    std::vector<shard::TableView> columns;
    std::vector<QM31> coefficients;
  };
  std::map<uint32_t, Terms> by_height;
  for (const auto& [id, coefficient] : quotient.combination) {
    Terms& terms = by_height[layout.trees[id.tree][id.column].log_rows];
    terms.columns.push_back(column_of(extensions, id));
    terms.coefficients.push_back(coefficient);
  }
  shard::LiftedSum sum;
  for (const auto& [log_rows, terms] : by_height) {
    sum.add(rank, shard::combine(rank, terms.columns, terms.coefficients, log_rows));
  }
  return sum;
}

}  // namespace

Samples sample_columns(shard::Rank& rank, const StarkLayout& layout, const TreeColumns& extensions,
                       const CirclePoint<QM31>& point) {
  std::map<std::pair<uint32_t, int32_t>, std::vector<ColumnId>> by_height_and_offset;
  Samples samples;
  for (uint32_t tree = 0; tree < layout.trees.size(); ++tree) {
    samples.emplace_back(layout.trees[tree].size());
    for (uint32_t column = 0; column < layout.trees[tree].size(); ++column) {
      const auto& [log_rows, mask] = layout.trees[tree][column];
      for (const int32_t offset : mask) {
        by_height_and_offset[{log_rows, offset}].push_back({tree, column});
      }
    }
  }

  std::vector<shard::SampleRequest> requests;
  for (const auto& [key, ids] : by_height_and_offset) {
    const auto [log_rows, offset] = key;
    requests.push_back({determining_domain(layout, log_rows),
                        double_repeatedly(shifted_point(layout, point, offset),
                                          layout.log_lifted_rows - log_rows)});
    for (const ColumnId id : ids) requests.back().columns.push_back(column_of(extensions, id));
  }
  const std::vector<QM31> values = shard::sample(rank, requests);

  // A column's requests come in ascending order of offset, as its mask does.
  auto value = values.begin();
  for (const auto& [key, ids] : by_height_and_offset) {
    for (const ColumnId id : ids) samples[id.tree][id.column].push_back(*value++);
  }
  return samples;
}

shard::Table evaluate_quotients(shard::Rank& rank, const StarkLayout& layout,
                                const TreeColumns& extensions,
                                std::span<const PointQuotient> quotients) {
  // Each point's combination may be as tall as the result, so only a few are alive at a time.
  constexpr size_t kPointsAtOnce = 8;
  const Domain domain = determining_domain(layout, layout.log_lifted_rows);
  shard::LiftedSum total;
  for (size_t first = 0; first < quotients.size(); first += kPointsAtOnce) {
    std::vector<shard::LiftedSum> combinations;
    std::vector<shard::QuotientTerm> fractions;
    for (size_t i = first; i < std::min(first + kPointsAtOnce, quotients.size()); ++i) {
      combinations.push_back(combine_columns(rank, layout, extensions, quotients[i]));
      fractions.push_back({combinations.back().view(), quotients[i].lines});
    }
    total.add(rank, shard::sum_fractions(rank, fractions, domain));
  }
  return shard::extend(rank, total.view(), domain, layout.log_leaves());
}

}  // namespace gyre::circle
