#pragma once

// The limits that containers, Slurm and systemd put on a process through Linux's control groups, of
// version 1 or 2. A group is bound by its own limits and by those of all its ancestors.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace gyre {

struct CgroupFiles {
  std::filesystem::path membership = "/proc/self/cgroup";
  std::filesystem::path root = "/sys/fs/cgroup";
};

// What can still be allocated before a limit is reached, or nothing without a limit. The page cache
// counts as free, since the kernel drops it before it kills.
std::optional<size_t> cgroup_free_bytes(const CgroupFiles& files = {});

// The quota of processor time in whole CPUs, rounded down but at least 1, or nothing without one.
std::optional<uint32_t> cgroup_cpu_quota(const CgroupFiles& files = {});

}  // namespace gyre
