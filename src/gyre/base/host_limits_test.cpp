#include "gyre/base/host_limits.hpp"

#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre {
namespace {

// A folder that mimics /proc/self/cgroup and /sys/fs/cgroup.
class Cgroups : public testing::Test {
 protected:
  void write(const fs::path& name, const std::string& text) const {
    io::save(folder_.path() / name, text + '\n');
  }
  void join(const std::string& lines) const { write("self", lines); }

  CgroupFiles files() const { return {folder_.path() / "self", folder_.path()}; }
  std::optional<size_t> free_bytes() const { return cgroup_free_bytes(files()); }
  std::optional<uint32_t> cpus() const { return cgroup_cpu_quota(files()); }

 private:
  io::TemporaryFolder folder_;
};

TEST_F(Cgroups, MissingFilesAndTheWordsForNoLimitAreNoLimit) {
  EXPECT_EQ(free_bytes(), std::nullopt);
  EXPECT_EQ(cpus(), std::nullopt);
  write("job/memory.max", "max");
  write("job/cpu.max", "max 100000");
  write("memory/job/memory.limit_in_bytes", "9223372036854771712");
  write("cpu/job/cpu.cfs_quota_us", "-1");
  write("cpu/job/cpu.cfs_period_us", "100000");
  for (const char* lines : {"0::/job", "4:memory:/job\n2:cpu,cpuacct:/job"}) {
    join(lines);
    EXPECT_EQ(free_bytes(), std::nullopt) << lines;
    EXPECT_EQ(cpus(), std::nullopt) << lines;
  }
}

TEST_F(Cgroups, TheAncestorWithTheLeastRoomBinds) {
  join("0::/slurm/job/step");
  write("slurm/job/step/memory.max", "5000");
  write("slurm/job/step/memory.current", "100");
  EXPECT_EQ(free_bytes(), 4900);
  write("slurm/job/memory.max", "8000");
  write("slurm/job/memory.current", "7000");
  EXPECT_EQ(free_bytes(), 1000);
  write("slurm/job/memory.high", "7500");
  EXPECT_EQ(free_bytes(), 500);
  write("slurm/job/memory.current", "7600");
  EXPECT_EQ(free_bytes(), 0);
}

TEST_F(Cgroups, ThePageCacheIsFreeAndSharedMemoryIsNot) {
  join("0::/");
  write("memory.max", "1000");
  write("memory.current", "900");
  write("memory.stat", "anon 100\nfile 800\nshmem 300\ninactive_file 400\nactive_file 100");
  EXPECT_EQ(free_bytes(), 600);
}

TEST_F(Cgroups, AControllerOfVersion1IsReadBesideVersion2) {
  join("5:cpuset:/other\n4:memory:/slurm/job\n2:cpuacct,cpu:/slurm/job\n0::/user.slice");
  write("memory/slurm/job/memory.limit_in_bytes", "9223372036854771712");
  write("memory/slurm/memory.limit_in_bytes", "1000");
  write("memory/slurm/memory.usage_in_bytes", "700");
  write("memory/slurm/memory.stat", "inactive_file 1\ntotal_inactive_file 200");
  write("cpu/slurm/job/cpu.cfs_quota_us", "150000");
  write("cpu/slurm/job/cpu.cfs_period_us", "50000");
  EXPECT_EQ(free_bytes(), 500);
  EXPECT_EQ(cpus(), 3);
}

TEST_F(Cgroups, AContainerFindsItsGroupUnderTheHostsName) {
  join("4:memory:/docker/abc/inner");
  write("memory/memory.limit_in_bytes", "9223372036854771712");
  write("memory/memory.stat", "hierarchical_memory_limit 3000");
  EXPECT_EQ(free_bytes(), 3000);
  write("memory/inner/memory.limit_in_bytes", "2000");
  EXPECT_EQ(free_bytes(), 2000);
}

TEST_F(Cgroups, AQuotaIsTheLeastOfTheAncestorsInWholeCpus) {
  join("0::/user.slice/job");
  write("user.slice/job/cpu.max", "800000 100000");
  write("user.slice/cpu.max", "250000 100000");
  EXPECT_EQ(cpus(), 2);
  write("cpu.max", "20000 100000");
  EXPECT_EQ(cpus(), 1);
}

}  // namespace
}  // namespace gyre
