#include "gyre/io/file_set.hpp"

#include <sys/stat.h>

#include <system_error>

namespace gyre::io {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  constexpr int kMaxLinks = 40;  // As in Linux.
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  // weakly_canonical stops at a link to a file that does not exist.
  for (int n_links = 0; n_links < kMaxLinks && fs::is_symlink(target, error); ++n_links) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  const fs::path canonical = fs::weakly_canonical(target, error);
  target = error ? target.lexically_normal() : canonical;
  return target.has_filename() ? target : target.parent_path();
}

std::optional<FileSet::Identity> FileSet::identity_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return Identity(status.st_dev, status.st_ino);
}

FileSet::Members::iterator FileSet::remove(Members::iterator member) {
  if (const std::optional<Identity> identity = member->second.identity) {
    auto entry = paths_.lower_bound(*identity);
    while (entry->second != member->first) ++entry;
    paths_.erase(entry);
  }
  return by_path_.erase(member);
}

void FileSet::insert(const fs::path& path, const std::string& label) {
  const std::string name = resolved(path);
  if (const auto old = by_path_.find(name); old != by_path_.end()) remove(old);
  const std::optional<Identity> identity = identity_of(name);
  by_path_[name] = {label, identity};
  if (identity) paths_.emplace(*identity, name);
}

void FileSet::erase(const fs::path& path) {
  if (const auto member = by_path_.find(resolved(path)); member != by_path_.end()) remove(member);
}

void FileSet::prune() {
  for (auto member = by_path_.begin(); member != by_path_.end();) {
    member = identity_of(member->first) ? std::next(member) : remove(member);
  }
}

std::optional<std::string> FileSet::find(const fs::path& path) const {
  if (const auto member = by_path_.find(resolved(path)); member != by_path_.end()) {
    return member->second.label;
  }
  const std::optional<Identity> identity = identity_of(path);
  if (!identity) return std::nullopt;
  for (auto [entry, end] = paths_.equal_range(*identity); entry != end; ++entry) {
    // The system gives the number of a removed file to a new one.
    if (identity_of(entry->second) == identity) return by_path_.at(entry->second).label;
  }
  return std::nullopt;
}

}  // namespace gyre::io
