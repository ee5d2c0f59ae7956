#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace gyre::io {

// One name for all the paths that lead to a file through symbolic links. The file need not exist.
std::filesystem::path resolved(const std::filesystem::path& path);

// Files and folders, each with a label, that are found under any of their names: through symbolic
// links, hard links and mounts, and in any case where the file system ignores it. One that does not
// exist yet, or that has been replaced since, is found by its path.
class FileSet {
 public:
  void insert(const std::filesystem::path& path, const std::string& label = "");
  void erase(const std::filesystem::path& path);
  // Forgets those that do not exist.
  void prune();

  // The label, if the file is here.
  std::optional<std::string> find(const std::filesystem::path& path) const;
  bool contains(const std::filesystem::path& path) const { return find(path).has_value(); }
  size_t size() const { return by_path_.size(); }

 private:
  using Identity = std::pair<dev_t, ino_t>;
  struct Member {
    std::string label;
    std::optional<Identity> identity;
  };
  using Members = std::map<std::string, Member>;

  static std::optional<Identity> identity_of(const std::filesystem::path& path);
  Members::iterator remove(Members::iterator member);

  Members by_path_;
  std::multimap<Identity, std::string> paths_;
};

}  // namespace gyre::io
