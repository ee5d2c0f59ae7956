#include "gyre/circle/prover/quotients.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "gyre/math/twiddles.hpp"
#include "gyre/shard/fri/imports.hpp"
#include "gyre/shard/fri/pointwise.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

// A quotient has twice a column's coefficients, so the extension's first 2·rows points determine
// it.
Domain quotient_domain(uint32_t log_rows, uint32_t log_blowup) {
  return Domain::canonical(log_rows + log_blowup).head(log_rows + 1);
}

// The trace's vanishing polynomial is that domain's top twiddle on its first half, and the negative
// on its second. So dividing by it costs nothing: the constraints' weights absorb it.
using Weights = std::array<std::vector<QM31>, 2>;

std::vector<Weights> constraint_weights(std::span<const BoundComponent> components,
                                        uint32_t log_blowup, const QM31& coefficient) {
  const M31 vanishing = block_twiddle(quotient_domain(1, log_blowup).node);
  std::vector<Weights> weights(components.size());
  QM31 weight = to_qm31(inverse(vanishing));
  for (size_t i = weights.size(); i-- > 0;) {
    const size_t count = components[i].graph.constraints.size();
    weights[i] = {std::vector<QM31>(count), std::vector<QM31>(count)};
    for (size_t k = count; k-- > 0;) {
      weights[i][0][k] = weight;
      weights[i][1][k] = -weight;
      weight = weight * coefficient;
    }
  }
  return weights;
}

shard::LiftedSum sum_quotients(shard::Rank& rank, std::span<const BoundComponent> components,
                               const TreeColumns& extensions, std::span<const Weights> weights) {
  std::vector<size_t> shortest_first(components.size());
  std::iota(shortest_first.begin(), shortest_first.end(), 0);
  std::ranges::sort(shortest_first, {}, [&](size_t i) { return components[i].program.log_rows; });

  shard::LiftedSum sum;
  for (const size_t i : shortest_first) {
    sum.add(rank, components[i].run_weighted(rank, extensions, weights[i]));
  }
  return sum;
}

}  // namespace

shard::TableList extend_composition(shard::Rank& rank, std::span<const BoundComponent> components,
                                    const TreeColumns& extensions, uint32_t log_blowup,
                                    const QM31& coefficient) {
  rank.begin_stage(Stage::kConstraints);
  shard::LiftedSum values = sum_quotients(rank, components, extensions,
                                          constraint_weights(components, log_blowup, coefficient));
  const uint32_t log_rows = values.view().log_rows() - 1;

  rank.begin_stage(Stage::kComposition);
  const shard::Coefficients coefficients =
      shard::interpolate(rank, values.view(), quotient_domain(log_rows, log_blowup));
  values = {};
  shard::TableList halves;
  for (const uint32_t half : {0, 1}) {
    halves.push_back(
        shard::evaluate(rank, coefficients.view().block(log_rows, half), log_rows + log_blowup));
  }
  return halves;
}

// It is constant on each block of as many points as the table has rows.
shard::Table scales_of(shard::Rank& rank, Scaling scaling, uint32_t log_size, uint32_t log_blowup) {
  const Domain domain = quotient_domain(log_size, log_blowup);
  const uint32_t n_rows = 1U << (log_size - scaling.log_gap);
  // A dry run reads nothing, and must work where the table would not fit.
  const bool is_read = rank.strategy().reads_traces;
  io::HostTable scales(is_read ? domain.size() : 1, 1);
  for (uint32_t first = 0; is_read && first < domain.size(); first += n_rows) {
    std::ranges::fill(scales.column(0).subspan(first, n_rows),
                      scaling.at(point_of_node(domain.node_of_row(first)), log_size).value);
  }
  const TraceView view{
      .data = scales.data(), .n_rows = domain.size(), .n_columns = 1, .order = RowOrder::kStored};
  return shard::upload(rank, {&view, 1});
}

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
      const ColumnShape& shape = layout.trees[tree][column];
      std::vector<QM31>& own = samples[tree][column];
      own.resize(shape.mask.size());
      for (size_t i = 0; i < own.size(); ++i) {
        by_height_and_offset[{shape.log_rows, shape.steps_of(shape.mask[i])}].push_back(
            {{tree, column}, &own[i]});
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
  const shard::Table sum = shard::sum_fractions(rank, std::move(fractions), domain);
  return shard::extend(rank, sum.view(), domain, layout.log_leaves());
}

}  // namespace gyre::circle
