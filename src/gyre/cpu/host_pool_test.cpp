#include "gyre/cpu/host_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

namespace gyre::cpu {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

void fill(const Buffer<char>& buffer, char value) {
  std::fill_n(buffer.data(), buffer.size(), value);
}

// Fresh pages hold zeros.
bool holds_only(const Buffer<char>& buffer, char value) {
  return std::ranges::count(std::span(buffer.data(), buffer.size()), value) ==
         static_cast<ptrdiff_t>(buffer.size());
}

TEST(HostPool, SplitsASpareBlockAndJoinsItsParts) {
  HostPool pool(64 * kMebibyte);
  fill(Buffer<char>(pool, 7 * kMebibyte), 1);
  {
    const Buffer<char> first(pool, kMebibyte);
    Buffer<char> middle(pool, 2 * kMebibyte);
    const Buffer<char> last(pool, 4 * kMebibyte);
    EXPECT_TRUE(holds_only(first, 1) && holds_only(middle, 1) && holds_only(last, 1));
    middle = {};
  }
  EXPECT_TRUE(holds_only(Buffer<char>(pool, 7 * kMebibyte), 1));
}

TEST(HostPool, TrimmingDropsTheSparePartOfABlockAlone) {
  HostPool pool(64 * kMebibyte);
  fill(Buffer<char>(pool, 4 * kMebibyte), 1);
  const Buffer<char> kept(pool, kMebibyte);
  pool.trim();
  EXPECT_TRUE(holds_only(kept, 1));
  EXPECT_TRUE(holds_only(Buffer<char>(pool, kMebibyte), 0));
}

TEST(HostPool, LiveBlocksNeverOverlap) {
  HostPool pool(16 * kMebibyte);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<Buffer<char>> buffers(16);
  for (int step = 0; step < 400; ++step) {
    const size_t index = random() % buffers.size();
    ASSERT_TRUE(holds_only(buffers[index], static_cast<char>(index))) << "at step " << step;
    buffers[index] = {};
    buffers[index] = {pool, random() % kMebibyte};
    fill(buffers[index], static_cast<char>(index));
  }
}

}  // namespace
}  // namespace gyre::cpu
