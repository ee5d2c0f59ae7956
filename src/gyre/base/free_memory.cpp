#include "gyre/base/free_memory.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "gyre/base/cgroup.hpp"
#include "gyre/base/kernel_files.hpp"

namespace gyre {
namespace {

// `usage_key` names the figure of /proc/self/status that the kernel holds against this limit.
size_t free_under(int resource, std::string_view usage_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return SIZE_MAX;
  const size_t used = number_in(read_kernel_file("/proc/self/status"), usage_key).value_or(0) << 10;
  return limit.rlim_cur - std::min<size_t>(limit.rlim_cur, used);
}

}  // namespace

size_t free_machine_bytes() {
  const std::optional<uint64_t> kibibytes =
      number_in(read_kernel_file("/proc/meminfo"), "MemAvailable:");
  return std::min(kibibytes ? *kibibytes << 10 : SIZE_MAX, cgroup_free_bytes().value_or(SIZE_MAX));
}

size_t free_address_bytes() { return free_under(RLIMIT_AS, "VmSize:"); }

size_t free_process_bytes() {
  return std::min(free_address_bytes(), free_under(RLIMIT_DATA, "VmData:"));
}

}  // namespace gyre
