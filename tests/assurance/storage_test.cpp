// Files and the kernel cache, when the disk fills, the writer is killed or another user interferes.

#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "gyre/gpu/jit/jit.hpp"
#include "gyre/io/file.hpp"
#include "gyre/math/hash.hpp"
#include "tests/support/assertions.hpp"
#include "tests/support/files.hpp"

namespace gyre {
namespace {

class Storage : public testing::Test {
 protected:
  static constexpr Digest kKey{1};

  io::ScratchFolder scratch_;
  gpu::KernelCache cache_{"kernels"};
  std::string large_ = std::string(4096, 'x');
};

using StorageDeathTest = Storage;

// The system kills a process that writes past its limit, and no destructor runs.
void die_after_writing(rlim_t n_bytes) {
  const rlimit no_core{};
  const rlimit size{n_bytes, n_bytes};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::setrlimit(RLIMIT_FSIZE, &size);
  std::signal(SIGXFSZ, SIG_DFL);
}

TEST_F(StorageDeathTest, AKillInMidWriteLosesNothing) {
  io::write_file("proof", "precious");
  ASSERT_TRUE(cache_.store(kKey, "image"));
  const testing::KilledBySignal killed(SIGXFSZ);
  for (const rlim_t n_bytes : {0, 100, 4095}) {
    EXPECT_EXIT((die_after_writing(n_bytes), io::write_file("proof", large_)), killed, "");
    EXPECT_EXIT((die_after_writing(n_bytes), io::write_file("new", large_)), killed, "");
    EXPECT_EXIT((die_after_writing(n_bytes), cache_.store(kKey, large_)), killed, "");
    EXPECT_EQ(io::read_file("proof", large_.size()), "precious");
    EXPECT_FALSE(fs::exists("new"));
    EXPECT_EQ(cache_.load(kKey), "image");
  }
  io::write_file("proof", large_);
  EXPECT_EQ(io::read_file("proof", large_.size()), large_);
}

TEST_F(Storage, AFullDeviceIsNamed) {
  EXPECT_EQ(input_error([&] { io::write_file("/dev/full", large_); }),
            "cannot write /dev/full: No space left on device");
}

TEST_F(Storage, AReaderOfASharedCacheSeesOnlyWholeEntries) {
  ASSERT_TRUE(cache_.store(kKey, "image"));
  std::atomic<int> n_writers = 2;
  const auto write = [&](const std::string& image) {
    const gpu::KernelCache own("kernels");
    for (int i = 0; i < 20; ++i) EXPECT_TRUE(own.store(kKey, image));
    --n_writers;
  };
  const std::jthread first(write, "image");
  const std::jthread second(write, large_);
  while (n_writers > 0) ASSERT_THAT(cache_.load(kKey), testing::AnyOf("image", large_));
}

TEST_F(Storage, TheCacheIsPrivateToItsUser) {
  EXPECT_EQ(fs::status("kernels").permissions(), fs::perms::owner_all);
}

// Whoever can write to a folder above the cache can put theirs in its place after it was checked.
TEST_F(Storage, TheCacheIgnoresAnotherUsersEntry) {
  ASSERT_TRUE(cache_.store(kKey, "image"));
  if (::chown(("kernels/" + to_hex(kKey)).c_str(), ::geteuid() + 1, ::getegid()) != 0) {
    GTEST_SKIP() << "only root can give a file to another user";
  }
  EXPECT_EQ(cache_.load(kKey), std::nullopt);
}

}  // namespace
}  // namespace gyre
