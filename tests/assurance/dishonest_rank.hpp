#pragma once

#include <gmock/gmock.h>

#include "gyre/comm/groups.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/shard/rank.hpp"

namespace gyre::test {

// On this rank a prover goes on when it finds its traces false. The public API cannot ask for that.
class DishonestRank : public testing::Test {
 protected:
  cpu::CpuOps ops_;
  SoloGroup group_;
  shard::Rank rank_{ops_, group_, {}, {.checks_traces = false}};
};

}  // namespace gyre::test
