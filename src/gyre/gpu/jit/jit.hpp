#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "gyre/base/error.hpp"
#include "gyre/gpu/jit/compiler.hpp"
#include "gyre/gpu/driver/driver.hpp"
#include "gyre/gpu/jit/kernel_cache.hpp"

namespace gyre::gpu {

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

  // An owner that waits for every kernel has the failures thrown to it, and needs no report.
  Jit(Driver& driver, std::unique_ptr<Compiler> compiler, std::optional<KernelCache> cache,
      bool reports_failures);

  ~Jit();

  // The result lasts as long as the Jit.
  Kernel& request(const std::string& source);

  // Null if it is not compiled yet, or could not be. If `waits`, it waits, and throws a failure.
  // One that is fatal to the device is thrown in any case.
  Driver::Function function(Kernel& kernel, const char* entry, bool waits);

 private:
  bool find_worker();
  void work(const std::stop_token& stop);
  std::string compile(const Digest& key, const std::string& source);
  void report(const Error& error);

  Driver& driver_;
  std::unique_ptr<Compiler> compiler_;
  Digest compiler_digest_;
  std::optional<KernelCache> cache_;
  std::map<Digest, Kernel> kernels_;
  bool reports_failures_;
  std::atomic<bool> has_reported_ = false;

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::packaged_task<std::string()>> tasks_;
  std::vector<std::jthread> workers_;  // Last, so that they end first.
};

}  // namespace gyre::gpu
