#include "gyre/swirl/keygen/height_bounds.hpp"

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

uint32_t coefficient_of(const HeightBound& bound, size_t table) {
  return bound.coefficients[table];
}

uint32_t coefficient_of(const SparseBound& bound, size_t table) {
  const auto entry = bound.coefficients.find(table);
  return entry == bound.coefficients.end() ? 0 : entry->second;
}

template <class Bound>
bool implies(const Bound& strong, const SparseBound& weak) {
  return strong.threshold <= weak.threshold &&
         std::ranges::all_of(weak.coefficients, [&](const auto& entry) {
           return coefficient_of(strong, entry.first) >= entry.second;
         });
}

template <class Bound>
bool is_implied(const SparseBound& bound, const std::vector<Bound>& others) {
  return std::ranges::any_of(others, [&](const Bound& other) { return implies(other, bound); });
}

}  // namespace

std::vector<HeightBound> make_height_bounds(const Key& key) {
  std::vector<SparseBound> kept;
  for (SparseBound& needed : needed_bounds(key)) {
    if (is_implied(needed, kept)) continue;
    std::erase_if(kept, [&](const SparseBound& old) { return implies(needed, old); });
    kept.push_back(std::move(needed));
  }
  std::vector<HeightBound> bounds;
  bounds.reserve(kept.size());
  for (const auto& [coefficients, threshold] : kept) {
    bounds.push_back({std::vector<uint32_t>(key.tables.size()), threshold});
    for (const auto& [table, value] : coefficients) bounds.back().coefficients[table] = value;
  }
  return bounds;
}

bool has_enough_height_bounds(const Key& key) {
  return std::ranges::all_of(needed_bounds(key), [&](const SparseBound& needed) {
    return is_implied(needed, key.height_bounds);
  });
}

}  // namespace gyre::swirl
