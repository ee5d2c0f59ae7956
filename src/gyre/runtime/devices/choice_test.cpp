#include "gyre/runtime/devices/choice.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace gyre::runtime {
namespace {

TEST(VisibleDevices, AnotherProcessGetsTheInheritedNames) {
  unsetenv("CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(visible_devices(std::vector{0, 2}), "0,2");
  setenv("CUDA_VISIBLE_DEVICES", "5,GPU-8f2c,3", 1);
  EXPECT_EQ(visible_devices(std::vector{2, 1}), "3,GPU-8f2c");
  EXPECT_EQ(visible_devices({}), "");
}

}  // namespace
}  // namespace gyre::runtime
