#include "gyre/jobs/files/roots.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"

namespace gyre::jobs {

namespace fs = std::filesystem;

namespace {

// Links after such a `..` are not followed now, but would be once the folder has been made.
bool climbs_from_nowhere(const fs::path& path) {
  fs::path prefix = ".";
  std::error_code absent;
  for (const fs::path& part : path) {
    if (part == ".." && !fs::exists(prefix, absent)) return true;
    prefix /= part;
  }
  return false;
}

}  // namespace

void require_within(const Roots& roots, const fs::path& path) {
  if (roots.empty()) return;
  const fs::path target = io::resolved(path);
  const auto holds_it = [&](const fs::path& root) {
    return std::ranges::mismatch(root, target).in1 == root.end();
  };
  if (std::ranges::none_of(roots, holds_it) || climbs_from_nowhere(path)) {
    fail_input("{} is outside the folders that the workers were given (--root)", io::display(path));
  }
  if (std::error_code absent; fs::is_other(target, absent)) {
    fail_input("{} is a pipe or a device, and a worker takes only files", io::display(path));
  }
}

}  // namespace gyre::jobs
