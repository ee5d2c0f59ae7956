#include "gyre/swirl/height_bounds.hpp"

#include <algorithm>
#include <map>

#include "gyre/base/fail.hpp"

namespace gyre::swirl {
namespace {

// Most buses touch few tables.
struct SparseBound {
  std::map<size_t, uint32_t> coefficients;  // By table.
  uint32_t threshold = BabyBear::kModulus;
};

std::vector<SparseBound> needed_bounds(const Key& key) {
  std::map<uint32_t, SparseBound> by_bus;
  SparseBound on_fractions{.threshold = key.params.max_interactions};
  for (size_t table = 0; table < key.tables.size(); ++table) {
    for (const Interaction& interaction : key.tables[table].interactions) {
      uint32_t& sum = by_bus[interaction.bus].coefficients[table];
      if (interaction.weight > UINT32_MAX - sum) {
        fail_input("the weights of table {} on bus {} add up to 2^32 or more", table + 1,
                   interaction.bus);
      }
      sum += interaction.weight;
      ++on_fractions.coefficients[table];
    }
  }
  std::vector<SparseBound> bounds;
  bounds.reserve(by_bus.size() + 1);
  for (auto& [bus, bound] : by_bus) bounds.push_back(std::move(bound));
  bounds.push_back(std::move(on_fractions));
  return bounds;
}

bool is_implied(const SparseBound& bound, std::span<const HeightBound> others) {
  return std::ranges::any_of(others, [&](const HeightBound& other) {
    return other.threshold <= bound.threshold &&
           std::ranges::all_of(bound.coefficients, [&](const auto& entry) {
             return other.coefficients[entry.first] >= entry.second;
           });
  });
}

}  // namespace

std::vector<HeightBound> make_height_bounds(const Key& key) {
  std::vector<HeightBound> kept;
  for (const SparseBound& needed : needed_bounds(key)) {
    if (is_implied(needed, kept)) continue;
    HeightBound bound{std::vector<uint32_t>(key.tables.size()), needed.threshold};
    for (const auto& [table, coefficient] : needed.coefficients) {
      bound.coefficients[table] = coefficient;
    }
    std::erase_if(kept, [&](const HeightBound& old) {
      return bound.threshold <= old.threshold &&
             std::ranges::equal(bound.coefficients, old.coefficients, std::greater_equal());
    });
    kept.push_back(std::move(bound));
  }
  return kept;
}

bool has_enough_height_bounds(const Key& key) {
  return std::ranges::all_of(needed_bounds(key), [&](const SparseBound& needed) {
    return is_implied(needed, key.height_bounds);
  });
}

}  // namespace gyre::swirl
