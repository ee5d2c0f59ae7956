#include "gyre/gpu/jit/postponed.hpp"

#include <sys/file.h>

#include <atomic>
#include <future>
#include <mutex>
#include <set>

#include "gyre/base/bytes.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/gpu/driver/platform.hpp"
#include "gyre/gpu/jit/jit.hpp"
#include "gyre/io/byte_source.hpp"
#include "gyre/io/file.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::gpu {
namespace {

using Kernel = std::pair<uint32_t, std::string>;  // An architecture and a source.

constexpr size_t kMostFailureBytes = 1000;

std::atomic<bool> is_postponed = false;
std::mutex mutex;
std::set<Kernel> noted;

std::filesystem::path failure_file() { return KernelCache::default_folder() / "failure"; }

void compile_all(const KernelCache& cache, const std::vector<Kernel>& kernels) {
  const std::shared_ptr<Platform> platform = open_platform();
  std::atomic<size_t> n_taken = 0;
  const auto work = [&] {
    for (size_t i = n_taken++; i < kernels.size(); i = n_taken++) {
      const auto& [architecture, source] = kernels[i];
      const auto compiler = platform->open_compiler(static_cast<int>(architecture));
      const Digest key = kernel_key(blake2s(compiler->identity()), source);
      if (!cache.load(key) && !cache.store(key, compiler->compile(source))) {
        fail(ErrorCode::kDevice, "the cache cannot be written");
      }
    }
  };
  // NVRTC is not to be unloaded and loaded again between kernels.
  const auto kept = platform->open_compiler(static_cast<int>(kernels.front().first));
  // Not all the cores, since the next proof may come at once, and sandboxes ignore priorities.
  std::vector<std::future<void>> threads((usable_cores() + 3) / 4);
  for (std::future<void>& thread : threads) thread = std::async(work);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

void postpone_compilation() { is_postponed = true; }

bool postpone(int architecture, const std::string& source) {
  if (!is_postponed) return false;
  const std::scoped_lock lock(mutex);
  noted.emplace(architecture, source);
  return true;
}

std::string postponed_kernels() {
  const std::scoped_lock lock(mutex);
  std::vector<Kernel> kernels(noted.begin(), noted.end());
  // The longest take longest, so they start first.
  std::ranges::sort(kernels, std::greater(), [](const Kernel& own) { return own.second.size(); });
  ByteWriter out;
  for (const auto& [architecture, source] : kernels) {
    out.u32(architecture);
    out.string(source);
  }
  return out.bytes();
}

void compile_postponed(std::string_view kernels) {
  std::vector<Kernel> listed;
  for (ByteReader in(kernels); in.remaining() > 0;) {
    const uint32_t architecture = in.u32();
    listed.emplace_back(architecture, in.string());
  }
  if (listed.empty()) return;
  const KernelCache cache(KernelCache::default_folder());
  const io::Descriptor folder = io::Descriptor::for_reading(KernelCache::default_folder());
  // A later proof asks again. Waiting would let a loop of commands pile processes up.
  if (flock(folder.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return;
  try {
    compile_all(cache, listed);
  } catch (...) {
    io::write_file(failure_file(),
                   std::string(current_error().what()).substr(0, kMostFailureBytes));
  }
}

std::optional<std::string> take_postponed_failure() {
  try {
    std::string cause = io::read_file(failure_file(), kMostFailureBytes);
    std::error_code taken_by_another;
    std::filesystem::remove(failure_file(), taken_by_another);
    return cause;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace gyre::gpu
