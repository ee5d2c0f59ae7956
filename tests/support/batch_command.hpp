#pragma once

#include <sstream>

#include "tests/support/program.hpp"

namespace gyre::cli {

inline constexpr const char* kQuickFlags = " --pow-bits 4 --queries 92 --preset test";

struct BatchOutcome : Outcome {
  std::vector<io::Json> results;

  explicit BatchOutcome(Outcome outcome) : Outcome(std::move(outcome)) {
    std::istringstream lines(out);
    for (std::string line; std::getline(lines, line);) {
      results.push_back(io::parse_json(line, "a result"));
    }
  }

  // Of each result. Empty where it has none.
  std::vector<std::string> all(std::string_view key) const {
    std::vector<std::string> texts;
    for (const io::Json& result : results) {
      const io::Json* value = result.find(key);
      texts.push_back(value == nullptr ? "" : value->text);
    }
    return texts;
  }
};

inline std::string job(const std::string& out, const std::string& more = "") {
  return fmt::format(R"({{"air": "air.json", "traces": "traces", "out": "{}"{}{}}})", out,
                     more.empty() ? "" : ", ", more) +
         '\n';
}

inline std::string jobs(size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += job(fmt::format("p{}", i));
  return text;
}

// The bytes that `gyre prove` writes.
inline std::string single_proof(const std::string& flags = "--pow-bits 4 --queries 92") {
  EXPECT_EQ(gyre("prove air.json traces -o single --device cpu " + flags).code, 0);
  return contents("single");
}

// In a copy of the example two_protocols, in the form that has a fixed file.
class BatchCli : public Cli {
 protected:
  void SetUp() override { use_example_with_files(); }

  static BatchOutcome batch(const std::string& lines, const std::string& flags = "") {
    io::save("jobs", lines);
    return BatchOutcome(gyre(fmt::format("batch jobs --device cpu{} {}", kQuickFlags, flags)));
  }
};

}  // namespace gyre::cli
