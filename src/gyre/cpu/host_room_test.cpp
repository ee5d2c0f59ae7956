#include "gyre/cpu/host_pool.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "gyre/base/host_limits.hpp"
#include "gyre/base/threads.hpp"

namespace gyre::cpu {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

// Lowers one of this process's limits to 320 MiB above what it uses.
class LowLimit {
 public:
  LowLimit(int resource, std::string_view usage_key) : resource_(resource) {
    getrlimit(resource, &before_);
    const size_t used = number_in(read_kernel_file("/proc/self/status"), usage_key).value_or(0);
    const rlimit lowered{(used << 10) + 320 * kMiB, before_.rlim_max};
    EXPECT_EQ(setrlimit(resource, &lowered), 0);
  }
  LowLimit(const LowLimit&) = delete;
  LowLimit& operator=(const LowLimit&) = delete;
  ~LowLimit() { setrlimit(resource_, &before_); }

 private:
  int resource_;
  rlimit before_{};
};

// The margin is 16 MiB and a thirty-second part.
TEST(HostRoom, AShareHasItsBoundLessWhatItHoldsOrLeavesToOthers) {
  const ScopedShare whole({.most_bytes = 320 * kMiB, .reserved_bytes = 20 * kMiB});
  EXPECT_EQ(free_memory_bytes(), (320 - 26 - 20) * kMiB);
  EXPECT_EQ(free_memory_bytes(256 * kMiB), (64 - 18 - 20) * kMiB);
  const ScopedShare half(current_share().split(2));
  EXPECT_EQ(free_memory_bytes(), (160 - 21 - 10) * kMiB);
}

TEST(HostRoom, RanksDivideWhatTheUlimitsLeave) {
  const ScopedShare half(ResourceShare().split(2));
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    const LowLimit limit(resource, key);
    EXPECT_NEAR(static_cast<double>(free_memory_bytes()) / kMiB, 160 - 21, 4) << key;
  }
}

TEST(HostRoom, ASpillTakesTheSameAddressesAsWorkingMemory) {
  const ScopedShare one_thread({});
  const LowLimit limit(RLIMIT_AS, "VmSize:");
  EXPECT_NEAR(static_cast<double>(free_spill_bytes(280 * kMiB)) / kMiB, 320 - 26 - 280, 4);
}

}  // namespace
}  // namespace gyre::cpu
