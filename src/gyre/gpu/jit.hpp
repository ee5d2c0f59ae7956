#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "gyre/gpu/compiler.hpp"
#include "gyre/gpu/driver.hpp"
#include "gyre/gpu/kernel_cache.hpp"

namespace gyre::gpu {

// Compiles kernels on background threads, each source once. One thread at a time may call it.
// Destruction drops what has not started, and waits for the rest to reach the cache.
class Jit {
 public:
  class Kernel {
    friend class Jit;
    std::shared_future<std::string> image_;
    Driver::Function function_ = nullptr;
    bool has_failed_ = false;
  };

  Jit(Driver& driver, std::unique_ptr<Compiler> compiler, std::optional<KernelCache> cache);

  ~Jit();

  // The result lasts as long as the Jit.
  Kernel& request(const std::string& source);

  // Null if it is not compiled yet, or could not be. If `waits`, it waits, and throws a failure.
  // One that is fatal to the device is thrown in any case.
  Driver::Function function(Kernel& kernel, const char* entry, bool waits);

 private:
  void work(const std::stop_token& stop);

  Driver& driver_;
  std::unique_ptr<Compiler> compiler_;
  Digest compiler_digest_;
  std::optional<KernelCache> cache_;
  std::map<Digest, Kernel> kernels_;

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::packaged_task<std::string()>> tasks_;
  std::vector<std::jthread> workers_;  // Last, so that they end first.
};

}  // namespace gyre::gpu
