#include "gyre/gpu/driver/nvml.hpp"

#include <gtest/gtest.h>

#include <filesystem>

namespace gyre::gpu {
namespace {

using enum GpuLink::Kind;

Nvml mock() {
  return Nvml(
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("libmock_nvml.so").c_str());
}

TEST(Nvml, AddsUpTheNvLinksThatJoinTwoGpus) {
  const Nvml nvml = mock();
  EXPECT_EQ(nvml.link("0", "1").kind, kNvLink);
  EXPECT_EQ(nvml.link("0", "1").gb_per_s, 2 * 25);
  EXPECT_EQ(nvml.link("2", "3").gb_per_s, 3 * 50);
  EXPECT_EQ(nvml.link("3", "2").gb_per_s, 3 * 50);
  EXPECT_EQ(nvml.link("5", "6").gb_per_s, 36 * 50);
}

TEST(Nvml, GivesOtherPairsTheSlowerPcieLink) {
  const Nvml nvml = mock();
  EXPECT_EQ(nvml.link("0", "2").kind, kPcie);
  EXPECT_EQ(nvml.link("2", "0").kind, kPcie);
  EXPECT_EQ(nvml.link("0", "4").distance, 3);
  EXPECT_NEAR(nvml.link("0", "4").gb_per_s.value_or(0), 15.75, 0.01);
  EXPECT_NEAR(nvml.pcie_gb_per_s("0").value_or(0), 31.5, 0.01);
  EXPECT_EQ(nvml.free_bytes("3"), size_t{3} << 32);
}

TEST(Nvml, LeavesUnknownWhatItCannotTell) {
  EXPECT_EQ(mock().link("0", "9").kind, kUnknown);
  EXPECT_EQ(mock().free_bytes("9"), std::nullopt);
  const Nvml absent("libabsent.so");
  EXPECT_EQ(absent.link("0", "1").kind, kUnknown);
  EXPECT_EQ(absent.pcie_gb_per_s("0"), std::nullopt);
}

}  // namespace
}  // namespace gyre::gpu
