#include "tests/fuzz/targets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <ranges>

#include "gyre/base/text.hpp"
#include "gyre/io/file.hpp"

namespace gyre::fuzz {

namespace fs = std::filesystem;

std::vector<Target> all_targets() {
  std::vector<Target> targets = text_targets();
  std::ranges::copy(proof_targets(), std::back_inserter(targets));
  targets.push_back(job_target());
  return targets;
}

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "gyre_fuzz: this does not hold: {}\n", printable(promise));
  std::abort();
}

void require_printable(std::string_view message) {
  for (const auto& characters : std::views::split(message, '\n')) {
    const std::string_view line(characters.begin(), characters.end());
    if (printable(line) != line) require(false, fmt::format("this is printable: {}", line));
  }
}

std::vector<fs::path> paths_ending(std::string_view suffix) {
  std::vector<fs::path> paths;
  for (const char* folder : {"examples", "tests"}) {
    for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
      if (path.native().ends_with(suffix)) paths.push_back(path);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

Inputs files_ending(std::string_view suffix) {
  Inputs files;
  for (const fs::path& path : paths_ending(suffix)) files.push_back(io::read_file(path, SIZE_MAX));
  return files;
}

}  // namespace gyre::fuzz
