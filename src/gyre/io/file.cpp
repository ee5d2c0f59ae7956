#include "gyre/io/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <list>
#include <memory>
#include <random>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/io/byte_source.hpp"

namespace gyre::io {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;  // As in Linux.

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// What a path leads to, past its symbolic links.
struct Target {
  fs::path path;
  std::optional<struct stat> status;  // Nothing if it does not exist yet.
  // Set for names such as /dev/stdout. Replacing the file behind one would undo the shell's `>>`.
  std::optional<int> descriptor;

  bool is_stream() const { return descriptor || (status && !S_ISREG(status->st_mode)); }
};

Target follow_links(const fs::path& path) {
  Target target{.path = path};
  std::error_code error;
  for (int n_links = 0; fs::is_symlink(target.path, error); ++n_links) {
    if (n_links == kMaxLinks) fail_system("write", path, ELOOP);
    if (fs::equivalent(folder_of(target.path), "/proc/self/fd", error)) {
      target.descriptor = std::stoi(target.path.filename());
      break;
    }
    target.path = folder_of(target.path) / fs::read_symlink(target.path, error);
    if (error) fail_system("write", path, error.value());
  }
  return target;
}

Target writable_target(const fs::path& path) {
  if (path.empty()) fail_input("cannot write to an empty path");
  Target target = follow_links(path);
  if (target.descriptor) return target;
  struct stat status {};
  if (::stat(target.path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) fail_system("write", path, EISDIR);
    // A rename would replace a read-only file, which its owner does not expect.
    if (::access(target.path.c_str(), W_OK) != 0) fail_system("write", path, errno);
    target.status = status;
    return target;
  }
  if (errno != ENOENT) fail_system("write", path, errno);
  if (::stat(folder_of(target.path).c_str(), &status) != 0) {
    fail_input("cannot write {}: the folder {} does not exist", display(path),
               display(folder_of(target.path)));
  }
  return target;
}

// A new file beside the target, which is removed unless it replaces the target.
class Replacement : public Immovable {
 public:
  Replacement(const Target& target, const fs::path& shown_path)
      : target_(target),
        shown_path_(shown_path),
        path_(folder_of(target.path) / unique_name()),
        file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions()),
              "write", shown_path) {}
  ~Replacement() {
    if (!is_committed_) ::unlink(path_.c_str());
  }

  const Descriptor& file() const { return file_; }

  // Syncing reports a full disk, and keeps a crash from leaving the new name empty.
  void sync() const {
    // Undoes the umask. File systems without permissions refuse, and then there are none to keep.
    if (target_.status) ::fchmod(file_.number(), permissions());
    if (::fsync(file_.number()) != 0) fail_system("write", shown_path_, errno);
  }

  void commit() {
    if (::rename(path_.c_str(), target_.path.c_str()) != 0)
      fail_system("write", shown_path_, errno);
    is_committed_ = true;
  }

 private:
  static std::string unique_name() {
    std::random_device random;
    return fmt::format(".gyre-{:08x}{:08x}.tmp", random(), random());
  }

  mode_t permissions() const { return target_.status ? target_.status->st_mode & 0777 : 0666; }

  const Target& target_;
  const fs::path& shown_path_;
  fs::path path_;
  Descriptor file_;
  bool is_committed_ = false;
};

Descriptor open_stream(const Target& target, const fs::path& shown_path) {
  const int number = target.descriptor ? ::fcntl(*target.descriptor, F_DUPFD_CLOEXEC, 0)
                                       : ::open(target.path.c_str(), O_WRONLY | O_CLOEXEC);
  return {number, "write", shown_path};
}

}  // namespace

void make_empty_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  const bool is_empty = !error && std::filesystem::is_empty(folder, error);
  if (error) fail_input("{}: cannot make the folder: {}", display(folder), error.message());
  if (!is_empty) fail_input("{}: the folder is not empty", display(folder));
}

std::string display(const fs::path& path) { return path.empty() ? "''" : printable(path.native()); }

std::string read_file(const fs::path& path, size_t max_bytes) {
  const Descriptor file = Descriptor::for_reading(path);
  const FileVersion version(file);
  std::string contents = file.read_all(max_bytes);
  version.require_current();
  return contents;
}

void require_writable(const fs::path& path) {
  const Target target = writable_target(path);
  // Opening a pipe would wait for its reader, and closing it would end that reader's input.
  if (target.is_stream()) return;
  const Replacement trial(target, path);
}

void write_file(const fs::path& path, std::string_view contents) {
  write_file_parts(path, {&contents, 1});
}

void write_file_parts(const fs::path& path, std::span<const std::string_view> parts) {
  const Target target = writable_target(path);
  if (target.is_stream()) {
    const Descriptor stream = open_stream(target, path);
    for (const std::string_view part : parts) stream.write_all(part);
    return;
  }
  Replacement replacement(target, path);
  for (const std::string_view part : parts) replacement.file().write_all(part);
  replacement.sync();
  replacement.commit();
}

void write_files(std::span<const FileToWrite> files) {
  std::list<Target> targets;
  std::list<Replacement> replacements;
  for (const auto& [path, contents] : files) {
    const Target& target = targets.emplace_back(writable_target(path));
    if (target.is_stream()) {
      open_stream(target, path).write_all(contents);
      continue;
    }
    replacements.emplace_back(target, path).file().write_all(contents);
    replacements.back().sync();
  }
  for (Replacement& replacement : replacements) replacement.commit();
}

std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder,
                                               std::error_code& error) {
  std::vector<std::filesystem::path> paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (stream != nullptr) {
    errno = 0;  // Only this tells a failure from the end.
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") paths.push_back(folder / name);
  }
  error.assign(errno, std::generic_category());
  return paths;
}

fs::path resolved(const fs::path& path) {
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
