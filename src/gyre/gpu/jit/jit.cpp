#include "gyre/gpu/jit/jit.hpp"

#include <cstdio>

#include "gyre/base/fail.hpp"
#include "gyre/base/resource_share.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::gpu {

Jit::Jit(Driver& driver, std::unique_ptr<Compiler> compiler, std::optional<KernelCache> cache,
         bool reports_failures)
    : driver_(driver),
      compiler_(std::move(compiler)),
      compiler_digest_(blake2s(compiler_->identity())),
      cache_(std::move(cache)),
      reports_failures_(reports_failures) {}

Jit::~Jit() {
  for (std::jthread& worker : workers_) worker.request_stop();
}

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
  if (!find_worker()) {
    task();
    return kernel;
  }
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  has_work_.notify_one();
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

// Where no thread can start, the caller has to compile.
bool Jit::find_worker() {
  if (workers_.size() >= usable_cores()) return true;
  try {
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  } catch (const std::system_error&) {
    return !workers_.empty();
  }
  return true;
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

void Jit::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [this] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    std::packaged_task<std::string()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace gyre::gpu
