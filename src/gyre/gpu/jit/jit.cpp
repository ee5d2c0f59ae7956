#include "gyre/gpu/jit/jit.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>

#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/gpu/jit/postponed.hpp"
#include "gyre/io/byte_source.hpp"
#include "gyre/io/file.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::gpu {
namespace {

constexpr size_t kMostEntryBytes = size_t{64} << 20;

// An entry starts with this, which ties its contents to its name.
std::string seal(const Digest& key, std::string_view image) {
  return to_hex(hash_pair(Hash::kBlake2s, key, blake2s(image)));
}

std::filesystem::path path_from_environment(const char* name) { return environment_or(name, ""); }

// A process that is killed while it stores an entry leaves its temporary file, which nothing reads.
// A younger one may still be in use.
void remove_abandoned_files(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code error;
  for (const fs::path& file : io::list_folder(folder, error)) {
    if (file.extension() != ".tmp") continue;
    if (fs::last_write_time(file, error) < long_ago && !error) fs::remove(file, error);
  }
}

}  // namespace

Digest kernel_key(const Digest& compiler, const std::string& source) {
  return hash_pair(Hash::kBlake2s, compiler, blake2s(source));
}

KernelCache::KernelCache(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code ignored;  // `stat` gives the verdict.
  std::filesystem::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  struct stat status {};
  if (stat(folder_.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      access(folder_.c_str(), W_OK) != 0) {
    fail_input("the folder {} cannot be written", quote(folder_.string()));
  }
  if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    fail_input("other users can write to the folder {}", quote(folder_.string()));
  }
  remove_abandoned_files(folder_);
}

std::filesystem::path KernelCache::default_folder() {
  if (const auto own = path_from_environment("GYRE_CACHE_DIR"); !own.empty())
    return own / "kernels";
  if (const auto caches = path_from_environment("XDG_CACHE_HOME"); !caches.empty()) {
    return caches / "gyre/kernels";
  }
  const auto home = path_from_environment("HOME");
  return home.empty() ? home : home / ".cache/gyre/kernels";
}

std::optional<std::string> KernelCache::load(const Digest& key) const {
  constexpr size_t kSealBytes = 2 * sizeof(Digest);
  try {
    const io::Descriptor file = io::Descriptor::for_reading(folder_ / to_hex(key));
    // Anyone can make a seal, and the folder may have been swapped since it was checked.
    struct stat status {};
    if (fstat(file.number(), &status) != 0 || status.st_uid != geteuid()) return std::nullopt;
    const std::string entry = file.read_all(kMostEntryBytes);
    std::string image = entry.substr(std::min(kSealBytes, entry.size()));
    if (entry.starts_with(seal(key, image))) return image;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool KernelCache::store(const Digest& key, const std::string& image) const {
  try {
    io::write_file(folder_ / to_hex(key), seal(key, image) + image);
    return true;
  } catch (const Error&) {
    return false;
  }
}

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
  const Digest key = kernel_key(compiler_digest_, source);
  Kernel& kernel = kernels_[key];
  if (kernel.image_.valid()) return kernel;

  if (std::optional<std::string> image = cache_ ? cache_->load(key) : std::nullopt) {
    std::promise<std::string> cached;
    cached.set_value(std::move(*image));
    kernel.image_ = cached.get_future();
    return kernel;
  }
  const auto make_image = [this, key, source] { return compile(key, source); };
  if (reports_failures_ && cache_ && postpone(driver_.properties().architecture, source)) {
    kernel.image_ = std::async(std::launch::deferred, make_image);  // Only if someone waits.
    return kernel;
  }
  std::packaged_task<std::string()> task(make_image);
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
