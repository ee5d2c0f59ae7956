// Runs each fuzzing target in the ordinary build, so that it keeps working between runs of
// libFuzzer. A target that finds a promise broken ends the program.

#include <gtest/gtest.h>

#include <random>

#include "tests/fuzz/targets.hpp"

namespace gyre::fuzz {
namespace {

class FuzzTarget : public testing::TestWithParam<Target> {};

TEST_P(FuzzTarget, KeepsItsPromisesOnItsSeedsAndOnDamagedCopies) {
  constexpr int kCopies = 8;
  const Target& target = GetParam();
  const Inputs seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    target.run(seed);
    std::mt19937_64 random(seed.size());
    for (int copy = 0; copy < kCopies && !seed.empty(); ++copy) {
      const size_t place = random() % seed.size();
      target.run(seed.substr(0, place));
      std::string flipped = seed;
      flipped[place] = static_cast<char>(seed[place] ^ (1 << (random() % 8)));
      target.run(flipped);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, FuzzTarget, testing::ValuesIn(all_targets()),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace gyre::fuzz
