#include "gyre/gpu/jit.hpp"

#include "gyre/base/error.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::gpu {

Jit::Jit(Driver& driver, std::unique_ptr<Compiler> compiler, std::optional<KernelCache> cache)
    : driver_(driver),
      compiler_(std::move(compiler)),
      compiler_digest_(blake2s(compiler_->identity())),
      cache_(std::move(cache)) {}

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
  std::packaged_task<std::string()> task([this, key, source] {
    std::string image = compiler_->compile(source);
    if (cache_) cache_->store(key, image);
    return image;
  });
  kernel.image_ = task.get_future();
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  has_work_.notify_one();
  if (workers_.size() < std::max(1U, std::thread::hardware_concurrency())) {
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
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
  }
  return kernel.function_;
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
