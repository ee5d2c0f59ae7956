#include "gyre/gpu/jit/kernel_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/descriptor.hpp"
#include "gyre/io/file.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::gpu {
namespace {

constexpr size_t kMostEntryBytes = size_t{64} << 20;

// An entry starts with this, which ties its contents to its name.
std::string seal(const Digest& key, std::string_view image) {
  return to_hex(hash_pair(Hash::kBlake2s, key, blake2s(image)));
}

std::filesystem::path path_from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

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

}  // namespace gyre::gpu
