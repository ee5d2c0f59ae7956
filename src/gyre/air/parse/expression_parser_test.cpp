
#include "gyre/air/definition.hpp"
#include "gyre/air/expressions.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/assertions.hpp"

namespace gyre::air {
namespace {

// The constraint with every operation in brackets, rebuilt through the nodes' operands.
std::string bracketed(const std::string& text, const std::string& lets = "") {
  const Definition air = air_of_constraint(text, lets);
  const Table& table = air.tables[0];
  std::vector<std::string> texts;
  const auto show = [&](const Node& node) -> std::string {
    const std::string offset = node.offset == 0 ? "" : fmt::format("[{}]", node.offset);
    const auto infix = [&](char sign) {
      return fmt::format("({}{}{})", texts.at(node.left), sign, texts.at(node.right));
    };
    switch (node.op) {
      case Op::kInteger: return std::to_string(node.value);
      case Op::kColumn: return table.columns.at(node.index) + offset;
      case Op::kFixed: return fmt::format("fixed{}{}", node.index, offset);
      case Op::kPublic: return air.publics.at(node.index);
      case Op::kLet: return table.lets.at(node.index).name + ":" + texts.at(node.left);
      case Op::kFirst: return "first";
      case Op::kLast: return "last";
      case Op::kAdd: return infix('+');
      case Op::kSub: return infix('-');
      case Op::kMul: return infix('*');
      case Op::kNeg: return fmt::format("(-{})", texts.at(node.left));
      default: return fmt::format("({}^{})", texts.at(node.left), node.value);
    }
  };
  for (const Node& node : table.nodes) texts.push_back(show(node));
  return texts.at(table.constraints[0].root);
}

uint32_t degree(const std::string& text, const std::string& lets = "") {
  return air_of_constraint(text, lets).tables[0].nodes.back().degree;
}

std::string error_of(const std::string& text, const std::string& lets = "") {
  return input_error([&] { air_of_constraint(text, lets); });
}

TEST(Expression, FollowsPrecedenceAndGroupsToTheLeft) {
  EXPECT_EQ(bracketed("a - b - 1 + a * b * 2"), "(((a-b)-1)+((a*b)*2))");
  EXPECT_EQ(bracketed("-a^2 * -b - -1"), "(((-(a^2))*(-b))-(-1))");
  EXPECT_EQ(bracketed("((a + b)^2)^3 * --(a)"), "((((a+b)^2)^3)*(-(-a)))");
}

TEST(Expression, ResolvesEveryKindOfLeaf) {
  EXPECT_EQ(bracketed("first*last + k*out"), "((first*last)+(fixed0*out))");
  EXPECT_EQ(bracketed("next(a)^2 +\\n prev ( k )"), "((a[1]^2)+fixed0[-1])");
  EXPECT_EQ(bracketed("shift(b, -1048576) * shift(b, +3)"), "(b[-1048576]*b[3])");
  EXPECT_EQ(bracketed("0xfF + 18446744073709551615"), "(255+18446744073709551615)");
}

TEST(Expression, CountsDegreesAsWritten) {
  EXPECT_EQ(degree("7 * out^9"), 0u);
  EXPECT_EQ(degree("a - a"), 1u);
  EXPECT_EQ(degree("first * k * (last + a^0)"), 3u);
  EXPECT_EQ(degree("-x^3", R"("x": "next(b) * a")"), 6u);
  EXPECT_EQ(degree("(a^4294967295)^4294967295 * a"), UINT32_MAX);
}

TEST(Expression, ErrorsPointAtTheirPlace) {
  struct Case {
    std::string text;
    std::string carets;
    std::string message;
  };
  const Case cases[] = {
      {"a + cary", "    ^^^^", "unknown name 'cary'; did you mean 'carry'?"},
      {"sin(a)", "^^^", "unknown function 'sin'; the functions are next, prev and shift"},
      {"", "^", "expected a name, an integer or '(', but found the end"},
      {"a * + b", "    ^", "expected a name, an integer or '(', but found '+'"},
      {"2 carry", "  ^^^^^", "expected an operator, but found 'carry'"},
      {"a * (b + 1", "    ^", "this bracket is never closed"},
      {"a + b)", "     ^", "this bracket closes nothing"},
      {"a^2^3", "   ^", "a power of a power needs brackets, as in (a^2)^3"},
      {"a^b", "  ^", "expected a literal exponent, but found 'b'"},
      {"a^4294967296", "  ^^^^^^^^^^", "the exponent is past the limit of 4294967295"},
      {"a**2", " ^^", "unexpected '**'; write a power as a^2"},
      {"a / b", "  ^", "unexpected '/'; there is no division, so multiply through by the divisor"},
      {"a × b", "  ^", "unexpected '×'"},
      {"1.5", "^^^", "'1.5' is neither an integer nor a name"},
      {"0x10000000000000000", "^^^^^^^^^^^^^^^^^^^", "an integer must be below 2^64"},
      {"next", "    ^", "expected '(' after 'next', but found the end"},
      {"next(out)", "     ^^^",
       "next takes a column, a fixed column or a let, but 'out' is a public value"},
      {"next(a + b)", "       ^", "expected ')' to close 'next', but found '+'"},
      {"next(next(a))", "     ^^^^", "these do not nest; use shift(c, k) to go several rows"},
      {"shift(a)", "       ^", "expected ',' and a row offset, but found ')'"},
      {"shift(a,1048577)", "        ^^^^^^^", "the row offset is past the limit of 1048576"},
  };
  for (const auto& [text, carets, message] : cases) {
    EXPECT_EQ(error_of(text),
              fmt::format("air.json, line 1: table 't', constraint 1: {}\n    {}\n    {}", message,
                          text, carets));
  }
}

TEST(Expression, AnErrorInALongTextShowsAnExcerpt) {
  const std::string sum = repeat("a + ", 100, "");
  EXPECT_THAT(error_of(sum + "oops + " + sum + "1"),
              EndsWith("\n    ..." + sum.substr(0, 32) + "oops + " + sum.substr(0, 49) + "...\n" +
                       std::string(4 + 3 + 32, ' ') + "^^^^"));
}

TEST(Expression, NestingIsLimitedButLengthIsNot) {
  const std::string deepest = repeat("-(", 128, "") + "a" + std::string(128, ')');
  EXPECT_EQ(degree(deepest + "*" + deepest), 2u);
  EXPECT_THAT(error_of("-" + deepest), HasSubstr("brackets and signs nest past the limit of 256"));
  EXPECT_EQ(degree(repeat("-a", 100000, "*")), 100000u);
}

TEST(Expression, TheLimitOnNodesCoversTheWholeTable) {
  const std::string half = repeat("a", kMaxNodes / 4 + 1, "+");
  EXPECT_THAT(error_of(half, R"("x": ")" + half + '"'),
              HasSubstr("constraint 1: the table passes the limit of 4194304 expression nodes"));
}

TEST(Lets, MayUseEachOtherInAnyOrder) {
  EXPECT_EQ(bracketed("x", R"("y": "z * z", "x": "y + z", "z": -5)"),
            "x:(y:(z:(-5)*z:(-5))+z:(-5))");
}

TEST(Lets, MayFormALongChain) {
  std::string lets = R"("x100000": "a")";
  for (int i = 0; i < 100000; ++i) lets += fmt::format(R"(, "x{}": "x{} * a")", i, i + 1);
  EXPECT_EQ(degree("x0", lets), 100001u);
}

TEST(Lets, ACycleIsSpeltOut) {
  EXPECT_EQ(error_of("a", R"("w": "x", "x": "y", "y": "z", "z": "1 + x")"),
            "air.json, line 1: table 't', let 'z': the lets form a cycle: x -> y -> z -> x\n"
            "    1 + x\n"
            "        ^");
  EXPECT_THAT(error_of("a", R"("x": "x")"), HasSubstr("cycle: x -> x\n"));

  std::string ring = R"("x99": "x0")";
  for (int i = 0; i < 99; ++i) ring += fmt::format(R"(, "x{}": "x{}")", i, i + 1);
  EXPECT_THAT(error_of("a", ring), HasSubstr("x6 -> x7 -> (84 more) -> x92 -> x93"));
}

}  // namespace
}  // namespace gyre::air
