#include "gyre/hal/arena.hpp"

#include <gtest/gtest.h>

#include "gyre/cpu/host_pool.hpp"

namespace gyre {
namespace {

constexpr size_t kUnit = Arena::kAlignment;

TEST(Arena, FillsTheFirstGapThatFitsAndJoinsGaps) {
  cpu::HostPool pool(size_t{1} << 20);
  Arena arena(pool, 6 * kUnit);
  Buffer<char> first(arena, 2 * kUnit - 1);
  Buffer<char> second(arena, kUnit);
  const Buffer<char> third(arena, kUnit);
  const char* begin = first.data();
  EXPECT_EQ(second.data(), begin + 2 * kUnit);

  first = {};
  EXPECT_FALSE(arena.has_room(3 * kUnit));
  EXPECT_EQ(&pool_with_room(&arena, 3 * kUnit, pool), &pool);
  EXPECT_EQ(Buffer<char>(arena, kUnit).data(), begin);

  second = {};
  EXPECT_EQ(Buffer<char>(pool_with_room(&arena, 3 * kUnit, pool), 3 * kUnit).data(), begin);
  EXPECT_EQ(pool.stats().peak_bytes, 6 * kUnit);
}

}  // namespace
}  // namespace gyre
