#include "gyre/air/definition.hpp"

#include <gtest/gtest.h>

#include <initializer_list>
#include <set>

#include "tests/support/airs.hpp"

namespace gyre::air {
namespace {

std::string words(std::initializer_list<uint32_t> values) {
  std::string bytes;
  for (const uint32_t value : values) {
    for (const int shift : {0, 8, 16, 24}) bytes += static_cast<char>(value >> shift);
  }
  return bytes;
}

std::string text(const std::string& value) {
  return words({static_cast<uint32_t>(value.size())}) + value;
}

std::string name(const std::string& value, int32_t offset = 0) {
  return words({1}) + text(value) + words({static_cast<uint32_t>(offset)});
}

// The expected bytes follow the grammar of docs/specification/transcript.md line by line.
TEST(Encoding, MatchesTheSpecification) {
  const Definition air = air_of_tables(
      R"json({"name": "t", "max_rows": 8, "optional": true, "columns": ["a", "b"],
              "cached": [["b", "a"]], "public": ["p"],
              "fixed": {"id": "g", "file": "k.csv", "columns": ["k"]},
              "let": {"x": "-prev(k)^3", "Y": "x"},
              "constraints": ["first * (next(a) - p) + last"],
              "lookups": [{"bus": "m", "values": ["0x100000002"], "count": "b", "weight": 9,
                           "batch": 0}]},
             {"name": "u", "rows": 4, "columns": [], "lookups": [{"bus": "n", "values": [7]}]})json",
      R"(, "buses": {"m": 5})");

  std::string expected = words({2});
  expected += text("t") + words({0, 8, 1});
  expected += words({2}) + text("a") + text("b");
  expected += words({1, 2}) + text("b") + text("a");
  expected += words({1}) + text("g") + words({1}) + text("k");
  expected += words({1}) + text("p");
  expected += words({2}) + text("Y") + words({1}) + name("x");
  expected += text("x") + words({3}) + name("k", -1) + words({6, 3, 5});
  expected += words({1, 7}) + name("first") + name("a", 1) + name("p") + words({3, 4});
  expected += name("last") + words({2});
  expected += words({1}) + text("m") + words({5, 1, 1, 0, 2, 1});
  expected += words({1}) + name("b") + words({9, 1});

  expected += text("u") + words({4, 0, 0});
  expected += words({0, 0, 0, 0, 0, 0});
  expected += words({1}) + text("n") + words({0, 1, 1, 0, 7, 0});
  expected += words({1, 0, 1, 0}) + words({1, 0});
  EXPECT_EQ(canonical_encoding(air), expected);
}

TEST(Encoding, IgnoresHowTheFileIsLaidOut) {
  const Definition plain = air_of_tables(
      R"json({"name": "t", "columns": ["a"], "fixed": {"file": "k.csv", "columns": ["k"]},
              "let": {"x": "next(a)+16", "y": "-1"},
              "lookups": [{"bus": "m", "values": ["x"]}]})json");
  const Definition other = air_of_tables(
      R"json({"lookups": [{"weight": 1, "count": 1, "values": ["(x)"], "bus": "m"}],
              "let": {"y": -1, "x": " shift(a, 1) + (0x10)"}, "optional": false,
              "fixed": [{"columns": ["k"], "file": "other.npy"}], "columns": ["a"],
              "name": "t"})json",
      R"(, "protocol": "swirl", "buses": {"m": 0}, "$schema": "x")");
  EXPECT_EQ(canonical_encoding(plain), canonical_encoding(other));
}

TEST(Encoding, TellsEqualPolynomialsApart) {
  std::set<std::string> encodings;
  for (const char* constraint : {"a + b + 1", "a + (b + 1)", "b + a + 1", "a + b + 2147483648"}) {
    EXPECT_TRUE(encodings.insert(canonical_encoding(air_of_constraint(constraint))).second);
  }
}

}  // namespace
}  // namespace gyre::air
