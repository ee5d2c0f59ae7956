// Runs docs/guide/tutorial.md. Each `sh` block is a script, and prints the `text` block after it,
// if any.

#include <sstream>
#include <vector>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

struct Step {
  std::string script;
  std::string output;
};

std::vector<Step> steps_of(const std::string& page) {
  std::vector<Step> steps;
  std::string* block = nullptr;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (line == "```sh") {
      block = &steps.emplace_back().script;
    } else if (line == "```text") {
      block = &steps.at(steps.size() - 1).output;
    } else if (line == "```") {
      block = nullptr;
    } else if (block != nullptr) {
      *block += line + '\n';
    }
  }
  return steps;
}

// "..." stands for any text.
std::string as_regex(std::string_view shown) {
  std::string regex;
  while (!shown.empty()) {
    const bool is_gap = shown.starts_with("...");
    if (std::string_view("\\^$.|?*+()[{").find(shown[0]) != std::string_view::npos && !is_gap) {
      regex += '\\';
    }
    regex += is_gap ? ".*" : shown.substr(0, 1);
    shown.remove_prefix(is_gap ? 3 : 1);
  }
  return regex;
}

TEST(Tutorial, EveryCommandPrintsWhatThePageShows) {
  const std::vector<Step> steps = steps_of(contents("docs/guide/tutorial.md"));
  ASSERT_FALSE(steps.empty());
  const fs::path programs = fs::absolute(program()).parent_path();
  const io::ScratchFolder folder;
  for (const auto& [script, output] : steps) {
    io::save("step.sh", script);
    const Outcome outcome =
        shell(fmt::format(R"sh((PATH='{}':"$PATH" sh -e step.sh 2>&1 || echo "[exit code $?]"))sh",
                          programs.string()));
    ASSERT_THAT(outcome.out, testing::MatchesRegex(as_regex(output))) << script;
  }
}

}  // namespace
}  // namespace gyre::cli
