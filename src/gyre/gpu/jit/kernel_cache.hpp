#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gyre/math/digest.hpp"

namespace gyre::gpu {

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

}  // namespace gyre::gpu
