#pragma once

// gpu/jit compiles tapes to kernels at run time, while the interpreter runs them meanwhile.
//
// - A *piece* (pieces.hpp) is a stretch of a tape's instructions that becomes one kernel.
// - A *compiler* (compiler.hpp) turns a piece's CUDA source into an *image* of machine code. The
//   real one is NVRTC.
// - The *kernel cache* keeps images on disk for later processes.

#include <atomic>
#include <filesystem>
#include <future>
#include <map>
#include <optional>
#include <string>

#include "gyre/base/error.hpp"
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/gpu/jit/compiler.hpp"
#include "gyre/math/digest.hpp"

namespace gyre::gpu {

// What the cache keeps an image under. `compiler` is the hash of the compiler's identity.
Digest kernel_key(const Digest& compiler, const std::string& source);

// Compiled kernels on disk. Processes may share it. It only saves time: an entry that is missing,
// damaged or misplaced is compiled again.
class KernelCache {
 public:
  // Throws if the folder cannot be made, or if anyone else could write to it.
  explicit KernelCache(std::filesystem::path folder);

  // The folder kernels/ in $GYRE_CACHE_DIR, or else in gyre/ under the user's cache folder. It is
  // empty if the environment names neither.
  static std::filesystem::path default_folder();

  std::optional<std::string> load(const Digest& key) const;
  // Returns whether it was stored.
  bool store(const Digest& key, const std::string& image) const;

 private:
  std::filesystem::path folder_;
};

// Compiles kernels on background threads, each source once. One thread at a time may call it.
// Destruction drops what has not started, and waits for the rest to reach the cache.
//
// A failure in the background has no call to be thrown from, and the proof goes on without the
// kernel. So the first is written to standard error, which every program that embeds Gyre has.
class Jit {
 public:
  class Kernel {
    friend class Jit;
    std::shared_future<std::string> image_;
    Driver::Function function_ = nullptr;
    bool has_failed_ = false;
  };

  // An owner that waits for every kernel has the failures thrown to it, and so turns
  // `reports_failures` off.
  Jit(Driver& driver, std::unique_ptr<Compiler> compiler, std::optional<KernelCache> cache,
      bool reports_failures);

  ~Jit();

  // The result lasts as long as the Jit.
  Kernel& request(const std::string& source);

  // Returns null if the kernel is not compiled yet, or could not be. With `waits` it waits instead,
  // and throws if compiling failed. An error that is fatal to the device is thrown in any case.
  Driver::Function function(Kernel& kernel, const char* entry, bool waits);

 private:
  class Threads;

  std::string compile(const Digest& key, const std::string& source);
  void report(const Error& error);

  Driver& driver_;
  std::unique_ptr<Compiler> compiler_;
  Digest compiler_digest_;
  std::optional<KernelCache> cache_;
  std::map<Digest, Kernel> kernels_;
  bool reports_failures_;
  std::atomic<bool> has_reported_ = false;
  std::unique_ptr<Threads> threads_;  // Last, so that they end before the members that they use.
};

}  // namespace gyre::gpu
