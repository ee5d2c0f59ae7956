#include "gyre/circle/prover/row_program.hpp"

#include "gyre/shard/transforms.hpp"

namespace gyre::circle {
namespace {

shard::Table run_in_blocks(shard::Rank& rank, const BoundComponent& component,
                           const TreeColumns& trees, std::span<const std::vector<M31>> parameters) {
  std::vector<shard::TableView> views;
  for (const ColumnId id : component.columns_read()) views.push_back(column_of(trees, id));
  const uint32_t log_step = floor_log2(parameters.size());
  return shard::run_program(rank, component.program.prepared, views, parameters,
                            component.program.log_rows + log_step, log_step);
}

}  // namespace

std::vector<ColumnId> BoundComponent::columns_read() const {
  std::vector<ColumnId> ids;
  ids.reserve(program.masks.size());
  for (const uint32_t mask : program.masks) ids.push_back(columns[mask]);
  return ids;
}

shard::Table BoundComponent::run(shard::Rank& rank, const TreeColumns& values) const {
  return run_in_blocks(rank, *this, values, {&parameters, 1});
}

shard::Table BoundComponent::run_weighted(
    shard::Rank& rank, const TreeColumns& trees,
    std::span<const std::vector<QM31>> weights_by_block) const {
  std::vector<std::vector<M31>> sets;
  for (const std::vector<QM31>& weights : weights_by_block) {
    std::vector<M31>& set = sets.emplace_back(parameters);
    for (const QM31& weight : weights) {
      set.insert(set.end(), std::begin(weight.coordinates), std::end(weight.coordinates));
    }
  }
  return run_in_blocks(rank, *this, trees, sets);
}

LookupColumns extend_lookups(shard::Rank& rank, const BoundComponent& component,
                             const TreeColumns& values, uint32_t log_blowup) {
  const uint32_t log_rows = component.program.log_rows;
  shard::Table sums = component.run(rank, values);
  const QM31 total = shard::running_sum(rank, sums);
  return {shard::extend(rank, std::move(sums), log_rows + log_blowup), total};
}

}  // namespace gyre::circle
