#pragma once

// For tests: AIRs from the JSON members that matter to each.

#include <string>

#include "gyre/air/parse/air_file.hpp"

namespace gyre::air {

inline Definition air_of_tables(const std::string& tables, const std::string& other_members = "") {
  return parse_air(R"({"gyre_air": 1, "tables": [)" + tables + "]" + other_members + "}",
                   "air.json", "");
}

// One table `t` with the columns a, b and carry, the fixed column k and the public value out.
inline Definition air_of_members(const std::string& members) {
  return air_of_tables(R"({"name": "t", "columns": ["a", "b", "carry"], "public": ["out"], )"
                       R"("fixed": {"file": "k.csv", "columns": ["k"]}, )" +
                       members + "}");
}

inline Definition air_of_constraint(const std::string& text, const std::string& lets = "") {
  return air_of_members(R"("let": {)" + lets + R"(}, "constraints": [")" + text + R"("])");
}

// `count` copies of `pattern`, in each of which a '#' becomes the copy's index.
inline std::string repeat(const std::string& pattern, size_t count, const std::string& separator) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    std::string copy = pattern;
    const size_t mark = copy.find('#');
    if (mark != std::string::npos) copy.replace(mark, 1, std::to_string(i));
    if (i > 0) text += separator;
    text += copy;
  }
  return text;
}

}  // namespace gyre::air
