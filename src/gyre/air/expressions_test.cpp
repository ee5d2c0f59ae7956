#include "gyre/air/expressions.hpp"

#include <gmock/gmock.h>

#include "tests/support/airs.hpp"
#include "tests/support/files.hpp"

namespace gyre::air {
namespace {

using testing::EndsWith;

std::string error_of(const std::string& text, const std::string& lets = "") {
  const Definition air = air_of_constraint(text, lets);
  const Table& table = air.tables[0];
  return io::input_error(
      [&] { require_degree(air, table, table.constraints[0], "constraint 1", 3); });
}

TEST(Degree, TheLimitItselfIsAllowed) { EXPECT_EQ(error_of("a * b * k * out"), "(accepted)"); }

TEST(Degree, PointsAtTheWholeProductInASum) {
  EXPECT_EQ(error_of("a - (1 - last) * a * a * b * (b + 1) + 1"),
            "air.json, line 1: table 't', constraint 1: its degree is 5, above the limit of 3; "
            "this term has degree 5\n"
            "    a - (1 - last) * a * a * b * (b + 1) + 1\n"
            "        ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^");
}

TEST(Degree, PointsAtAFactorThatIsTooHighAlone) {
  EXPECT_THAT(error_of("first * (b - a^5)"),
              EndsWith("its degree is 6, above the limit of 3; this term has degree 5\n"
                       "    first * (b - a^5)\n"
                       "                 ^^^"));
}

TEST(Degree, FollowsLetsAndNamesTheirDegrees) {
  EXPECT_THAT(error_of("b - x", R"("x": "1 + square * square", "square": "a^2")"),
              EndsWith("this term of let 'x' has degree 4, where 'square' has degree 2\n"
                       "    1 + square * square\n"
                       "        ^^^^^^^^^^^^^^^"));
}

TEST(Degree, SaysWhenItHasSaturated) {
  EXPECT_THAT(error_of("(a^65536)^65536"), testing::HasSubstr("its degree is 2^32 - 1 or more,"));
}

}  // namespace
}  // namespace gyre::air
