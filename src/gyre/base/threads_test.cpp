#include "gyre/base/threads.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include <cstdlib>

namespace gyre {
namespace {

int threads_in_a_region() {
  int count = 0;
#pragma omp parallel num_threads(usable_threads()) reduction(+ : count)
  ++count;
  return count;
}

TEST(Threads, ARegionHasThoseOfTheInnermostShare) {
  const int openmps_own = omp_get_max_threads();
  const ScopedShare whole({.n_threads = 6});
  EXPECT_EQ(threads_in_a_region(), 6);
  {
    const ScopedShare half(current_share().split(2));
    EXPECT_EQ(threads_in_a_region(), 3);
    const ScopedShare sliver(current_share().split(16));
    EXPECT_EQ(threads_in_a_region(), 1);
  }
  EXPECT_EQ(threads_in_a_region(), 6);
  EXPECT_EQ(omp_get_max_threads(), openmps_own);
}

// OpenMP reads its variables when a process starts, so the child is a new one.
TEST(ThreadsDeathTest, ARegionRunsOnItsCallerWhereNoThreadCanStart) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("OMP_STACKSIZE", "1000000G", 1);
  const ScopedShare share({.n_threads = 4});
  EXPECT_EXIT(std::_Exit(40 + threads_in_a_region()), testing::ExitedWithCode(41), "");
  unsetenv("OMP_STACKSIZE");
}

}  // namespace
}  // namespace gyre
