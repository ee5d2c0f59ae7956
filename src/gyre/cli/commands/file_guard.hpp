#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gyre/air/definition.hpp"
#include "gyre/cli/arguments.hpp"
#include "gyre/io/file_set.hpp"

namespace gyre::cli {

// The files of an AIR's fixed columns.
std::vector<std::filesystem::path> fixed_files_of(const air::Definition& air);

// Keeps a command's outputs off its inputs and off each other, under whatever names they go. Every
// command that writes a file asks it first.
class FileGuard {
 public:
  // Messages call the inputs `inputs_name`.
  explicit FileGuard(std::string inputs_name = "the inputs");

  void protect(const std::filesystem::path& input);
  // Its traces, and any file that would become one.
  void protect_traces(const std::filesystem::path& folder);
  // What a command such as `prove` reads. Only its AIR knows the files of fixed columns.
  void protect_inputs(const Arguments& command,
                      const std::vector<std::filesystem::path>& fixed_files);

  void require_not_an_input(const std::filesystem::path& output) const;
  // Also refuses a file that has been claimed. `owner` is what a later message says it is for.
  void claim(const std::filesystem::path& output, const std::string& owner);
  void release(const std::filesystem::path& output);

  // So that an endless stream of jobs, whose files are removed as it goes, does not fill the
  // memory. On average it takes constant time for each input.
  void forget_removed_inputs();

 private:
  std::string inputs_name_;
  io::FileSet inputs_;
  io::FileSet trace_folders_;
  io::FileSet outputs_;
  size_t n_kept_ = 0;
};

}  // namespace gyre::cli
