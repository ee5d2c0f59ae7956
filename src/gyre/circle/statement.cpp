#include "gyre/circle/statement.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "gyre/air/definition.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::circle {
namespace {

// A false lookup argument passes for about one pair of challenges in 2^124 / its size.
constexpr uint32_t kFreeLogSize = 124 - 100;

}  // namespace

Shape shape_of(const StarkLayout& layout, const Digest& air_digest) {
  Shape shape{air_digest, layout.settings, {}, layout.is_hiding()};
  for (const air::Table& table : layout.air->tables) shape.tables.push_back({table.name});
  for (const Component& component : layout.components) {
    shape.tables[component.table_index].log_rows = component.log_rows;
  }
  return shape;
}

std::vector<uint32_t> log_rows_of(const Shape& shape) {
  return map_vector(shape.tables, &TableHeight::log_rows);
}

Channel open_channel(const Shape& shape, std::span<const PublicValue> public_values) {
  constexpr uint32_t kTag = 0x45525947;  // "GYRE"
  std::vector<uint32_t> words{kTag, shape.version()};
  for (const uint32_t word : shape.air_digest) words.push_back(word);
  for (const TableHeight& table : shape.tables) words.push_back(table.log_rows);
  for (const PublicValue& entry : public_values) words.push_back(entry.value.value);
  Channel channel(shape.settings.hash);
  channel.mix_words(words);
  channel.mix_settings(shape.settings);
  return channel;
}

uint64_t n_lookup_values(const StarkLayout& layout) {
  constexpr uint32_t kLogMost = kFreeLogSize + 32;  // All that grinding can make up for.
  uint64_t size = 0;
  for (const Component& component : layout.components) {
    for (const air::Lookup& lookup : component.table->lookups) {
      size += (uint64_t{lookup.values.size()} + 1) << component.log_rows;
      if (size > uint64_t{1} << kLogMost) {
        fail_input("the lookups hold more than 2^{} values", kLogMost);
      }
    }
  }
  return size;
}

uint32_t lookup_grinding_bits(const StarkLayout& layout) {
  const uint64_t size = n_lookup_values(layout);
  const auto log_size = static_cast<uint32_t>(std::countr_zero(std::bit_ceil(size)));
  return std::max(log_size, kFreeLogSize) - kFreeLogSize;
}

LookupChallenges draw_lookup_challenges(Channel& channel) {
  const std::vector<QM31> drawn = channel.draw_qm31s(2);
  return {drawn[0], drawn[1]};
}

bool sums_cancel(std::span<const QM31> lookup_sums) {
  return std::accumulate(lookup_sums.begin(), lookup_sums.end(), QM31{}) == QM31{};
}

}  // namespace gyre::circle
