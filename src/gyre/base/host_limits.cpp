#include "gyre/base/host_limits.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <memory>
#include <vector>

namespace gyre {
namespace {

// Removes the first word from the text, and returns it.
std::string_view take_word(std::string_view& text) {
  constexpr std::string_view kSpaces = " \t\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kSpaces));
  text.remove_prefix(word.size());
  return word;
}

namespace fs = std::filesystem;

// Version 1 writes "no limit" as a number just below 2^63.
constexpr uint64_t kLeastUnlimitedBytes = uint64_t{1} << 62;

// A process's group and its ancestors, from the root down.
struct Lineage {
  bool is_version_1 = false;
  std::vector<fs::path> folders;
};

// A container may have its own group mounted as the root, yet be told its path from the host's
// root. So the path loses leading names until it exists.
std::vector<fs::path> folders_down_to(const fs::path& root, std::string_view group) {
  std::error_code absent;
  while (!group.empty() &&
         (group.starts_with("/../") || !fs::is_directory(root / group.substr(1), absent))) {
    group.remove_prefix(std::min(group.find('/', 1), group.size()));
  }
  std::vector<fs::path> folders{root};
  for (const fs::path& name : fs::path(group).relative_path()) {
    if (name != "..") folders.push_back(folders.back() / name);
  }
  return folders;
}

// Lines are like "4:cpu,cpuacct:/slurm/job_7" in version 1, and "0::/user.slice" in version 2,
// which has the controllers that no other line names.
Lineage lineage_for(const std::string& controller, const CgroupFiles& files) {
  const std::string membership = read_kernel_file(files.membership);
  std::string_view version_2_group;
  for (std::string_view rest = membership; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line.remove_prefix(line.find(':') + 1);
    const std::string controllers(line.substr(0, line.find(':')));
    const std::string_view group = line.substr(line.find(':') + 1);
    if (controllers.empty()) version_2_group = group;
    if ((',' + controllers + ',').find(',' + controller + ',') != std::string::npos) {
      return {true, folders_down_to(files.root / controller, group)};
    }
  }
  return {false, folders_down_to(files.root, version_2_group)};
}

std::optional<uint64_t> number_at(const fs::path& path) {
  return number_in(read_kernel_file(path));
}

uint64_t less(uint64_t whole, uint64_t part) { return whole - std::min(whole, part); }

// Shared memory and tmpfs are on neither list of file pages, so they count as used.
uint64_t free_in_version_1(const fs::path& folder, bool is_root) {
  uint64_t limit = number_at(folder / "memory.limit_in_bytes").value_or(UINT64_MAX);
  if (limit >= kLeastUnlimitedBytes && !is_root) return UINT64_MAX;
  const std::string stat = read_kernel_file(folder / "memory.stat");
  // The ancestors above a container's root have no folders, but this figure includes them.
  limit = std::min(limit, number_in(stat, "hierarchical_memory_limit").value_or(UINT64_MAX));
  if (limit >= kLeastUnlimitedBytes) return UINT64_MAX;
  const uint64_t cached = number_in(stat, "total_active_file").value_or(0) +
                          number_in(stat, "total_inactive_file").value_or(0);
  return less(limit, less(number_at(folder / "memory.usage_in_bytes").value_or(0), cached));
}

// Above memory.high a process is not killed, but it is slowed almost to a halt.
uint64_t free_in_version_2(const fs::path& folder) {
  const uint64_t limit = std::min(number_at(folder / "memory.max").value_or(UINT64_MAX),
                                  number_at(folder / "memory.high").value_or(UINT64_MAX));
  if (limit == UINT64_MAX) return limit;
  const std::string stat = read_kernel_file(folder / "memory.stat");
  const uint64_t cached = number_in(stat, "active_file").value_or(0) +
                          number_in(stat, "inactive_file").value_or(0) +
                          number_in(stat, "slab_reclaimable").value_or(0);
  return less(limit, less(number_at(folder / "memory.current").value_or(0), cached));
}

// The microseconds that the group may run in each period, and then the period, as in cpu.max.
std::string quota_text(const fs::path& folder, bool is_version_1) {
  if (!is_version_1) return read_kernel_file(folder / "cpu.max");
  return read_kernel_file(folder / "cpu.cfs_quota_us") + ' ' +
         read_kernel_file(folder / "cpu.cfs_period_us");
}

// `usage_key` names the figure of /proc/self/status that the kernel holds against this limit.
size_t free_under(int resource, std::string_view usage_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return SIZE_MAX;
  const size_t used = number_in(read_kernel_file("/proc/self/status"), usage_key).value_or(0) << 10;
  return limit.rlim_cur - std::min<size_t>(limit.rlim_cur, used);
}

}  // namespace

// Not through a stream, which would swallow std::bad_alloc and so lose a limit.
std::string read_kernel_file(const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  std::array<char, 4096> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  return text;
}

std::optional<uint64_t> number_in(std::string_view text, std::string_view key) {
  for (std::string_view word; word != key && !text.empty();) word = take_word(text);
  const std::string_view digits = take_word(text);
  uint64_t number = 0;
  const std::errc error = std::from_chars(digits.data(), digits.data() + digits.size(), number).ec;
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

std::optional<size_t> cgroup_free_bytes(const CgroupFiles& files) {
  const auto [is_version_1, folders] = lineage_for("memory", files);
  uint64_t least = UINT64_MAX;
  for (const fs::path& folder : folders) {
    least = std::min(least, is_version_1 ? free_in_version_1(folder, folder == folders.front())
                                         : free_in_version_2(folder));
  }
  return least == UINT64_MAX ? std::nullopt : std::optional<size_t>(least);
}

std::optional<uint32_t> cgroup_cpu_quota(const CgroupFiles& files) {
  const auto [is_version_1, folders] = lineage_for("cpu", files);
  uint64_t least = UINT32_MAX;
  for (const fs::path& folder : folders) {
    const std::string text = quota_text(folder, is_version_1);
    const std::optional<uint64_t> quota = number_in(text);
    const uint64_t period = number_in(text.substr(text.find(' ') + 1)).value_or(0);
    if (quota && period != 0) least = std::min(least, std::max<uint64_t>(*quota / period, 1));
  }
  return least == UINT32_MAX ? std::nullopt : std::optional(static_cast<uint32_t>(least));
}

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
