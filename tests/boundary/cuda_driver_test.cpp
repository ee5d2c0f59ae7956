// Gyre's calls to CUDA, on a mock driver with two GPUs.

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>

#include "gyre/gpu/driver/platform.hpp"
#include "tests/boundary/mock_memory.hpp"

namespace gyre::gpu {
namespace {

using testing::ElementsAre;

class MockCuda : public testing::Test {
 protected:
  MockCuda() {
    memory_ = {};
    setenv("MOCK_CUDA_ARCHITECTURE", "90", 1);
    setenv("MOCK_CUDA_WORKS", "1", 1);
    unsetenv("MOCK_CUDA_NO_POOLS");
    unsetenv("GYRE_MEMORY_POOLS");
  }

  MockMemory& memory_ = mock_memory();
};

TEST_F(MockCuda, ANewPoolWithAnOldHandleIsGrantedAfresh) {
  const std::unique_ptr<Driver> reader = open_cuda_driver(1);
  for (size_t n_pools = 1; n_pools <= 3; ++n_pools) {
    const std::unique_ptr<Driver> owner = open_cuda_driver(0);
    EXPECT_THAT(memory_.users_of_first, ElementsAre());
    EXPECT_TRUE(reader->reach(*owner));
    EXPECT_TRUE(reader->reach(*owner));
    EXPECT_THAT(memory_.users_of_first, ElementsAre(1));
    EXPECT_EQ(memory_.n_grants, n_pools);
  }
  EXPECT_EQ(memory_.n_grants_left_behind, 0U);
}

TEST_F(MockCuda, AGpuWithoutPoolsReusesSmallBlocksAndFreesLargeOnes) {
  setenv("MOCK_CUDA_NO_POOLS", "1", 1);
  std::unique_ptr<Driver> driver = open_cuda_driver(0);
  EXPECT_FALSE(driver->properties().uses_memory_pool);
  void* small = driver->allocate(600);
  void* other = driver->allocate(600);
  EXPECT_NE(small, other);
  driver->release(small);
  EXPECT_EQ(driver->allocate(1000), small);
  driver->release(driver->allocate(1 << 20));
  EXPECT_EQ(memory_.n_plain_allocations, 3U);
  EXPECT_EQ(memory_.n_plain_in_use, 2U);

  driver->release(small);
  driver->trim();
  EXPECT_EQ(memory_.n_plain_in_use, 1U);
  driver->release(other);
  driver.reset();
  EXPECT_EQ(memory_.n_plain_in_use, 0U);
}

TEST_F(MockCuda, TheStreamIsWaitedForOnlyIfAnAwaitedWordStaysTheSame) {
  const std::unique_ptr<Driver> driver = open_cuda_driver(0);
  driver->await(std::array{0U, 7U, UINT32_MAX});
  EXPECT_EQ(memory_.n_waits_for_streams, 0U);
  driver->await(std::array{0U, 7U, Driver::kAwaitedWord});
  EXPECT_EQ(memory_.n_waits_for_streams, 1U);
}

TEST_F(MockCuda, PoolsCanBeSwitchedOff) {
  setenv("GYRE_MEMORY_POOLS", "off", 1);
  const std::unique_ptr<Driver> owner = open_cuda_driver(0);
  EXPECT_TRUE(open_cuda_driver(1)->reach(*owner));
  owner->release(owner->allocate(1));
  EXPECT_EQ(memory_.n_pools_made, 0U);
  EXPECT_EQ(memory_.n_plain_allocations, 1U);
}

}  // namespace
}  // namespace gyre::gpu
