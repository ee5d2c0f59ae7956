#pragma once

// A proof does not show which inputs it came from. So a batch leaves a receipt for each file that
// it writes, with a checksum of the inputs and one of the file. They guard against accidents only.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gyre::jobs {

std::string checksum(std::string_view bytes);
// Nothing unless it is a regular file that can be read, since reading a pipe would empty it.
std::optional<std::string> checksum_of_file(const std::filesystem::path& path);

class Receipt {
 public:
  explicit Receipt(const std::filesystem::path& output);

  const std::filesystem::path& path() const { return path_; }

  // Whether the output is as a batch left it, from whatever inputs.
  bool matches_output() const;
  // What `write` was given to remember, if the output is that of these inputs.
  std::optional<std::string> remark_if_from(const std::string& inputs_checksum) const;

  // Call it before the output is written, so that no kill leaves one without its receipt. A failure
  // costs only time, so it is returned as a note for the user.
  std::optional<std::string> write(const std::string& inputs_checksum, std::string_view contents,
                                   std::string_view remark = "") const;

 private:
  // What stands before and after the line with the output's checksum, if that is right.
  std::optional<std::pair<std::string, std::string>> read() const;

  std::filesystem::path output_;
  std::filesystem::path path_;
};

}  // namespace gyre::jobs
