#include "gyre/jobs/lanes.hpp"

#include <gtest/gtest.h>

#include <future>

namespace gyre::jobs {
namespace {

TEST(Lanes, AJobWaitsForWhatTheRunningLanesPoolsHold) {
  Lanes lanes(4, "cpu", {});
  lanes.set_capacity(100);
  const auto lend = [&](size_t bytes) { return lanes.lend([=](Lane&, size_t) { return bytes; }); };
  EXPECT_TRUE(lend(51).is_alone);
  EXPECT_FALSE(lend(50).is_alone);
  Lanes::Lease small = lend(1);  // Its lane's pool still has the 50.
  const Lanes::Lease second = lend(40);
  auto third = std::async(std::launch::async, lend, 20);
  EXPECT_EQ(third.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  small = {};
  const Lanes::Lease in_same_lane = third.get();
  EXPECT_FALSE(in_same_lane.is_alone);
  EXPECT_FALSE(lend(10).is_alone);
}

}  // namespace
}  // namespace gyre::jobs
