#pragma once

// The devices, settings and random data that witnesses are tested on.

#include <random>

#include "gyre/circle/settings.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/witness_sample.hpp"

namespace gyre::witness {

inline constexpr circle::Settings kQuick{.pow_bits = 0, .n_queries = 4, .fold_step = 2};

struct Random {
  std::mt19937 engine;

  explicit Random(uint32_t seed) : engine(seed) {}
  uint32_t word() { return static_cast<uint32_t>(engine()); }
  uint32_t below(size_t bound) { return static_cast<uint32_t>(word() % bound); }
  uint32_t among(const Words& words) { return words[below(words.size())]; }

  // These two take edge values often, which is what makes long carries and wrong estimates.
  uint32_t element() { return among({0, 1, kPrime - 1, below(kPrime), below(kPrime)}); }
  Big number(size_t n_words) {
    Words words(n_words);
    for (uint32_t& one : words) one = among({0, 1, kPrime, 1U << 31, ~0U - 1, ~0U, word()});
    return number_of(words);
  }

  Words elements(size_t count) {
    Words words(count);
    for (uint32_t& one : words) one = element();
    return words;
  }
};

// Small tables then reach every path.
inline Device shrunken(Device device) {
  state_of(device).strategy.log_least_block = 4;
  state_of(device).strategy.log_least_leg_words = 4;
  state_of(device).strategy.log_slice_words = 13;
  return device;
}

inline void on_all_ranks_and_tiers(const char* choice,
                                   const std::function<void(const Device&)>& use) {
  for (const uint32_t n_ranks : {1U, 2U, 4U}) {
    for (const MemoryTier tier :
         {MemoryTier::kResident, MemoryTier::kRecomputed, MemoryTier::kSpilled}) {
      SCOPED_TRACE(fmt::format("{} ranks of {}, tier {}", n_ranks, choice, static_cast<int>(tier)));
      use(shrunken(Device::open(choice, {{}, Compilation::kNever, n_ranks, tier})));
    }
  }
}

}  // namespace gyre::witness
