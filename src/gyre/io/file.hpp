#pragma once

// io/ reads and writes users' files: whole files here, JSON in json.hpp, and tables of field
// elements in table_file.hpp. A write is atomic, and a file that changes while it is read is
// refused. Throughout the folder, `origin` is what messages call an input, usually its path.

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace gyre::io {

// Refuses a file of more than `max_bytes` without reading it all, and one that changes while it is
// read. Pipes work.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

// Fails now if `write_file` could not create `path`, so that no long job is lost at its end.
void require_writable(const std::filesystem::path& path);

// Afterwards `path` holds all of `contents` or, after any failure or kill, what it held before.
void write_file(const std::filesystem::path& path, std::string_view contents);

struct FileToWrite {
  std::filesystem::path path;
  std::string_view contents;
};

// As `write_file` for each in turn, but none is replaced until all are on the disk.
void write_files(std::span<const FileToWrite> files);

// As `write_file`, for contents in several parts that are too large to join.
void write_file_parts(const std::filesystem::path& path, std::span<const std::string_view> parts);

// Makes the folder, unless it is there. Refuses one that holds anything.
void make_empty_folder(const std::filesystem::path& folder);

// What messages call the file.
std::string display(const std::filesystem::path& path);

// The paths of a folder's entries, in no order. std::filesystem's iterator will not do: libstdc++'s
// ends the process when an allocation fails.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder,
                                               std::error_code& error);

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
