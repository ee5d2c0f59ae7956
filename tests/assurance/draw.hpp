#pragma once

// Inputs for properties, which RapidCheck draws and shrinks. A failure prints the RC_PARAMS that
// repeat it.

#include <gtest/gtest.h>
// After GoogleTest, which it needs.
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cstdint>

namespace gyre::test {

// From `least` to `most`, and often at or next to either.
inline uint32_t draw(uint32_t least, uint32_t most) {
  const uint64_t span = uint64_t{most} - least + 1;
  const auto steps = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<uint64_t>(0, 2 * span));
  if (steps < span) return static_cast<uint32_t>(least + steps);
  const uint64_t near = steps / 2 % std::min<uint64_t>(span, 2);
  return static_cast<uint32_t>(steps % 2 == 0 ? least + near : most - near);
}

inline bool draw_flag() { return draw(0, 1) == 1; }

inline uint32_t draw_index(size_t size) { return draw(0, static_cast<uint32_t>(size - 1)); }

template <class F>
F draw_element() {
  return F{draw(0, F::kModulus - 1)};
}

}  // namespace gyre::test
