#pragma once

// The limits on the host's memory and processors: the machine's, `ulimit`'s, and those that
// containers, Slurm and systemd set through Linux's control groups (cgroups) of version 1 or 2.
// A cgroup is bound by its own limits and by those of all its ancestors.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gyre {

// These three give the bytes that are free now, or SIZE_MAX where there is no limit.

// The machine's memory, within the limits of this process's cgroups. Other processes draw on it
// too.
size_t free_machine_bytes();

// Within this process's own `ulimit -v`, which counts every mapping, of files too.
size_t free_address_bytes();

// Within this process's `ulimit -v` and `ulimit -d`.
size_t free_process_bytes();

struct CgroupFiles {
  std::filesystem::path membership = "/proc/self/cgroup";
  std::filesystem::path root = "/sys/fs/cgroup";
};

// What can still be allocated before a limit is reached, or nothing without a limit. The page cache
// counts as free, since the kernel drops it before it kills.
std::optional<size_t> cgroup_free_bytes(const CgroupFiles& files = {});

// The quota of processor time in whole CPUs, rounded down but at least 1, or nothing without one.
std::optional<uint32_t> cgroup_cpu_quota(const CgroupFiles& files = {});

// Reads a small text file under /proc or /sys. The text is empty if this system has no such file.
std::string read_kernel_file(const std::filesystem::path& path);

// The number after the word `key`, or at the start of the text if there is no key. Nothing where
// that is not a number, like the "max" and "-1" that stand for no limit.
std::optional<uint64_t> number_in(std::string_view text, std::string_view key = {});

}  // namespace gyre
