#include "gyre/circle/prover/commitment_builder.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/shard/transforms.hpp"

namespace gyre::circle {

CommitmentBuilder CommitmentBuilder::share() const {
  CommitmentBuilder copy(settings_);
  copy.extensions_ = extensions_.share();
  copy.values_ = values_.share();
  return copy;
}

shard::Extender CommitmentBuilder::make_extender(shard::Rank& rank, shard::Extender::Order order) {
  const bool may_hash = n_columns() == 0 && !rank.strategy().is_lean();
  return {rank, settings_.log_blowup, may_hash ? &prefix_ : nullptr, order};
}

void CommitmentBuilder::add_table(shard::ExtendedTrace table, bool keeps_values) {
  const size_t count = table.extension.view().n_columns();
  values_.push_back(keeps_values ? std::move(table.values) : shard::Table::without_rows(count));
  extensions_.push_back(std::move(table.extension));
}

void CommitmentBuilder::add_masked(shard::Rank& rank, shard::Table values, shard::Mask mask,
                                   bool keeps_values) {
  mask.first_column = static_cast<uint32_t>(n_columns());
  shard::Table extension = shard::extend_masked(rank, values.view(), mask, settings_.log_blowup);
  add_table({std::move(values), std::move(extension)}, keeps_values);
}

void CommitmentBuilder::add_random(shard::Rank& rank, size_t count, shard::Mask mask) {
  mask.first_column = static_cast<uint32_t>(n_columns());
  add_extension(shard::extend_random(rank, count, mask, settings_.log_blowup));
}

void CommitmentBuilder::add(shard::Rank& rank, std::span<const TraceView> ranges, bool keeps_values,
                            const Mask& mask) {
  if (mask) return add_masked(rank, shard::borrow_or_upload(rank, ranges), *mask, keeps_values);
  shard::LeafPrefix* prefix = is_shortest_first_ && n_columns() == 0 ? &prefix_ : nullptr;
  add_table(shard::import_and_extend(rank, ranges, settings_.log_blowup, keeps_values, prefix),
            keeps_values);
}

void CommitmentBuilder::add(shard::Rank& rank, std::span<const LooseColumn> columns,
                            bool keeps_values) {
  const std::vector<const uint32_t*> pointers = map_vector(columns, &LooseColumn::data);
  const size_t n_rows = columns[0].n_rows;
  try {
    add_table(
        shard::extend_loose(rank, pointers, floor_log2(n_rows), settings_.log_blowup, keeps_values),
        keeps_values);
  } catch (const Error& error) {
    // The upload does not say which column it refused.
    for (size_t i = 0; error.code() == ErrorCode::kInvalidInput && i < pointers.size(); ++i) {
      if (std::ranges::max(std::span(pointers[i], n_rows)) <= M31::kModulus) continue;
      fail_input("column {} has a value above the modulus", n_columns() + i);
    }
    throw;
  }
}

void CommitmentBuilder::add_computed(shard::Rank& rank, shard::Table values, const Mask& mask) {
  if (mask) return add_masked(rank, std::move(values), *mask, true);
  const uint32_t log_rows = values.view().log_rows();
  shard::Table extension = shard::extend(rank, values.view(), Domain::canonical(log_rows),
                                         log_rows + settings_.log_blowup);
  add_table({std::move(values), std::move(extension)}, true);
}

void CommitmentBuilder::add_written(shard::Rank& rank, shard::Extender& extender,
                                    shard::WitnessWriter::Written table, bool keeps_values) {
  if (keeps_values) {
    shard::Table extension = extender.extend_kept(table.values);
    return add_table({std::move(table.values), std::move(extension)}, true);
  }
  const uint32_t log_rows = table.values.view().log_rows() + settings_.log_blowup;
  if (!table.again || !rank.recomputes(table.values.cut())) {
    return add_extension(extender.extend(std::move(table.values)));
  }
  shard::Coefficients coefficients = shard::interpolate(rank, std::move(table.values));
  coefficients.allow_remaking([again = std::move(table.again)](shard::Rank& later) {
    return shard::interpolate(later, again(later));
  });
  add_extension(shard::evaluate(rank, coefficients.view(), log_rows));
}

QM31 CommitmentBuilder::add_masked_lookups(shard::Rank& rank, shard::Table fractions,
                                           const shard::Mask& mask) {
  QM31 total = shard::own_running_sum(rank, fractions);
  rank.add_up(std::span(&total, 1));
  add_masked(rank, std::move(fractions), mask, false);
  return total;
}

Commitment CommitmentBuilder::commit(shard::Rank& rank, uint32_t log_leaves, bool keeps_values) {
  if (!keeps_values) values_ = {};
  is_shortest_first_ = false;
  const shard::LeafPrefix prefix = std::exchange(prefix_, shard::LeafPrefix(settings_.hash));
  Commitment commitment(rank, settings_.hash, std::exchange(extensions_, {}), log_leaves, &prefix);
  commitment.values = std::exchange(values_, {});
  std::ranges::for_each(commitment.extensions.views(), shard::Remade::give_up);
  return commitment;
}

}  // namespace gyre::circle
