// The builder's JSON. tests/api/air_builder_test.cpp has the tests of what the built AIRs mean.

#include "gyre/api/air_builder.hpp"

#include <algorithm>

#include "gyre/air/parse/air_file.hpp"
#include "tests/support/assertions.hpp"

namespace gyre {
namespace {

air::Definition parse(std::string_view json) { return air::parse_air(json, "air.json", ""); }

TEST(BuiltJson, KeepsEveryNumberOfAFile) {
  constexpr std::string_view kFile = R"({"$schema": [-1.5, null, {}], "gyre_air": 1.0, "tables": [
    {"name": "t", "rows": 4.0, "columns": ["a"], "let": {},
     "constraints": [18446744073709551615, -18446744073709551615, -0, -7]}]})";
  const std::string json = AirBuilder::parse(kFile).to_json();
  EXPECT_EQ(air::canonical_encoding(parse(json)), air::canonical_encoding(parse(kFile)));
  EXPECT_THAT(json, HasSubstr("[\n    -1.5,\n    null,\n    {}\n  ]"));
}

TEST(BuiltJson, GivesEachConstraintALineForMessagesToCite) {
  const AirBuilder air;
  const TableBuilder table = air.add_table("t");
  const Expr a = table.column("a");
  table.assert_zero(a);
  table.assert_zero(a.shift(1 << 30));
  table.assert_zero(a);
  const std::string json = air.to_json();
  const auto line = 1 + std::ranges::count(json.substr(0, json.find("shift")), '\n');
  EXPECT_REFUSED(parse(json), fmt::format("line {}: table 't', constraint 2", line));
}

TEST(BuiltJson, RefusesAPathThatIsNotUtf8) {
  const AirBuilder air;
  air.add_table("t").fixed_column("a", "caf\xe9.csv");
  EXPECT_REFUSED(air.to_json(), "is not valid UTF-8");
}

}  // namespace
}  // namespace gyre
