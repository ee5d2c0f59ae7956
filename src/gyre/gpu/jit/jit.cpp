#include "gyre/gpu/jit/jit.hpp"

#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <cstdio>
#include <thread>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::gpu {

// The pool starts empty, and each request attaches one more thread until every core has one. Asio's
// constructor would start them all at once, and hangs if the system refuses any but the first.
class Jit::Threads {
 public:
  ~Threads() { pool_.stop(); }

  // Tasks start in the order of these calls. If no thread can start, the caller runs the task.
  void run(std::packaged_task<std::string()> task) {
    try {
      if (threads_.size() < usable_cores()) threads_.emplace_back([this] { pool_.attach(); });
    } catch (const std::system_error&) {
      if (threads_.empty()) return task();
    }
    asio::post(pool_, [task = std::move(task)]() mutable { task(); });
  }

 private:
  asio::thread_pool pool_{0};
  std::vector<std::jthread> threads_;
};

Jit::Jit(Driver& driver, std::unique_ptr<Compiler> compiler, std::optional<KernelCache> cache,
         bool reports_failures)
    : driver_(driver),
      compiler_(std::move(compiler)),
      compiler_digest_(blake2s(compiler_->identity())),
      cache_(std::move(cache)),
      reports_failures_(reports_failures),
      threads_(std::make_unique<Threads>()) {}

Jit::~Jit() = default;

Jit::Kernel& Jit::request(const std::string& source) {
  const Digest key = hash_pair(Hash::kBlake2s, compiler_digest_, blake2s(source));
  Kernel& kernel = kernels_[key];
  if (kernel.image_.valid()) return kernel;

  if (std::optional<std::string> image = cache_ ? cache_->load(key) : std::nullopt) {
    std::promise<std::string> cached;
    cached.set_value(std::move(*image));
    kernel.image_ = cached.get_future();
    return kernel;
  }
  std::packaged_task<std::string()> task([this, key, source] { return compile(key, source); });
  kernel.image_ = task.get_future();
  threads_->run(std::move(task));
  return kernel;
}

Driver::Function Jit::function(Kernel& kernel, const char* entry, bool waits) {
  if (kernel.function_ != nullptr) return kernel.function_;
  if (!waits && (kernel.has_failed_ ||
                 kernel.image_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)) {
    return nullptr;
  }
  try {
    kernel.function_ = driver_.load_function(kernel.image_.get(), entry);
  } catch (const Error& error) {
    if (waits || error.is_fatal()) throw;
    kernel.has_failed_ = true;
    report(error);
  }
  return kernel.function_;
}

std::string Jit::compile(const Digest& key, const std::string& source) {
  try {
    std::string image = compiler_->compile(source);
    if (cache_) cache_->store(key, image);
    return image;
  } catch (const Error& error) {
    // Nobody may ask for this kernel again: a short proof can end before its compilation does.
    if (reports_failures_ && error.code() != ErrorCode::kCancelled) report(error);
    throw;
  }
}

// One cause usually fails every piece, and a compiler's log can be very long.
void Jit::report(const Error& error) {
  constexpr size_t kMostMessageBytes = 1000;
  if (has_reported_.exchange(true)) return;
  const std::string line = fmt::format(
      "gyre: gpu:{} interprets constraints that failed to compile, which is slower: {}\n",
      driver_.properties().ordinal,
      printable(std::string_view(error.what()).substr(0, kMostMessageBytes)));
  std::fputs(line.c_str(), stderr);
}

}  // namespace gyre::gpu
