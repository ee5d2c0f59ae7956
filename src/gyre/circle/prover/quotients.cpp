// Both steps read only the first `rows` points of each extension, which determine it.

#include "gyre/circle/prover/quotients.hpp"

#include "gyre/shard/fri/pointwise.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {

Samples sample_columns(shard::Rank& rank, const TreeLayout& layout, const TreeColumns& extensions,
                       const CirclePoint<QM31>& point) {
  struct Wanted {
    ColumnId id;
    QM31* sample;
  };
  std::map<std::pair<uint32_t, int32_t>, std::vector<Wanted>> by_height_and_offset;
  Samples samples(layout.trees.size());
  for (uint32_t tree = 0; tree < layout.trees.size(); ++tree) {
    samples[tree].resize(layout.trees[tree].size());
    for (uint32_t column = 0; column < layout.trees[tree].size(); ++column) {
      const auto& [log_rows, mask] = layout.trees[tree][column];
      std::vector<QM31>& own = samples[tree][column];
      own.resize(mask.size());
      for (size_t i = 0; i < mask.size(); ++i) {
        by_height_and_offset[{log_rows, mask[i]}].push_back({{tree, column}, &own[i]});
      }
    }
  }

  std::vector<shard::SampleRequest> requests;
  for (const auto& [key, alike] : by_height_and_offset) {
    const auto [log_rows, offset] = key;
    requests.push_back({determining_domain(log_rows, layout.settings.log_blowup),
                        double_repeatedly(shifted_point(layout, point, offset),
                                          layout.log_lifted_rows - log_rows)});
    for (const Wanted& wanted : alike)
      requests.back().columns.push_back(column_of(extensions, wanted.id));
  }
  const std::vector<QM31> values = shard::sample(rank, requests);

  auto value = values.begin();
  for (const auto& [key, alike] : by_height_and_offset) {
    for (const Wanted& wanted : alike) *wanted.sample = *value++;
  }
  return samples;
}

shard::Table evaluate_quotients(shard::Rank& rank, const TreeLayout& layout,
                                const TreeColumns& extensions,
                                std::span<const PointQuotient> quotients) {
  std::vector<shard::QuotientTerm> fractions;
  for (const PointQuotient& quotient : quotients) {
    shard::QuotientTerm& fraction =
        fractions.emplace_back(shard::QuotientTerm{.lines = quotient.lines});
    for (const auto& [id, coefficient] : quotient.combination) {
      const uint32_t log_rows = layout.trees[id.tree][id.column].log_rows;
      fraction.columns.push_back(column_of(extensions, id).block(log_rows, 0));
      fraction.coefficients.push_back(coefficient);
    }
  }
  const Domain domain = determining_domain(layout.log_lifted_rows, layout.settings.log_blowup);
  return shard::extend(rank, shard::sum_fractions(rank, fractions, domain).view(), domain,
                       layout.log_leaves());
}

}  // namespace gyre::circle
