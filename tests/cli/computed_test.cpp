// Columns that Gyre computes, and degrees that it lowers.

#include <fmt/format.h>

#include <random>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

class Computed : public Cli {
 protected:
  static void write(const std::string& table, const std::string& csv,
                    const std::string& more = "") {
    std::filesystem::create_directory("traces");
    io::save("air.json", R"({"gyre_air": 1, "secret": false, "tables": [{"name": "t", )" + table +
                             "}]" + more + "}");
    io::save("traces/t.csv", csv);
  }

  static std::string whole_trace(const std::string& flags = "") {
    std::filesystem::remove_all("whole");
    const Outcome traced = gyre("trace air.json traces -o whole " + flags);
    return traced.code == 0 ? contents("whole/t.csv") : traced.errors;
  }

  static std::string proof_with(const std::string& flags) {
    const Outcome proved = gyre("prove air.json traces -o p --device cpu " + flags);
    EXPECT_EQ(proved.code, 0) << proved.errors;
    return contents("p");
  }
};

constexpr const char* kProtocols[] = {"--protocol circle", "--protocol swirl"};

TEST_F(Computed, FormulasHaveTheirValues) {
  const std::pair<std::string, uint32_t> cases[] = {
      {"x - 7", 2147483646},
      {"1 + x * 2 << 1 & 0xf | 64", 74},
      {"(x << 60) >> 61", 3},
      {"x // 4 + 10 * (x % 4) + x // 0", 21},
      {"(x < 6) + 2 * (x <= 6) + 4 * (x > 5) + 8 * (x >= 7) + 16 * (x == 6) + 32 * (x != 6)", 22},
      {"x * inverse(x) + inverse(0)", 1},
      {"xor(x, 3, 16)", 21},
      {"select(x - 6, 1, 2) + rows + row", 4},
      {"add32(0xffffffff, x, 1) + (sub32(0, x) >> 16) + mul32(1 << 31, 2)", 65541},
      {"rotr32(x, 2) >> 29 | rotl64(1 << 63, 4)", 12},
      {"add64(0xffffffff, x) >> 32", 1},
      {"next(x) * prev(sq)", 729},
      {"at(t.x, row_of(t.x, 9)) + at(t.x, row_of(t.x, 8)) + rows(t)", 11}};
  for (const auto& [formula, value] : cases) {
    write(fmt::format(R"("columns": ["x"], "let": {{"sq": "x^2"}}, "computed": {{"y": "{}"}})",
                      formula),
          "x\n6\n9\n");
    EXPECT_THAT(whole_trace(), StartsWith(fmt::format("x,y\n6,{}\n", value))) << formula;
  }
}

TEST_F(Computed, RunsStartAfreshAndPaddingFillsTheRest) {
  write(R"j("columns": ["x"], "padding": {"x": "row"}, "run": 3, "periodic": {"k": [1, 2, 3]},
           "computed": {"sum": {"start": "x", "then": "prev(sum) + x"}, "z": "next(sum)"})j",
        "x\n10\n20\n30\n40\n50\n");
  EXPECT_EQ(whole_trace(),
            "k,x,sum,z\n1,10,10,30\n2,20,30,60\n3,30,60,40\n1,40,40,90\n2,50,90,95\n3,5,95,6\n"
            "1,6,6,13\n2,7,13,10\n");
  expect_refusal(gyre("trace air.json traces -o whole"), "the folder is not empty");
}

TEST_F(Computed, AWholeTraceInNpyIsTheTraceOfAnAirWithoutFormulas) {
  const std::string rules = R"("periodic": {"k": [1, 2]}, "constraints": ["y - x * x - k"])";
  write(rules + R"(, "columns": ["x"], "computed": {"y": "x * x + k"})", "x\n3\n4\n5\n6\n");
  const std::string expected = whole_trace();
  const Outcome traced = gyre("trace air.json traces -o arrays --npy --json");
  EXPECT_THAT(traced.out, HasSubstr(R"("columns":{"t":["x","y"]})"));

  write(rules + R"(, "columns": ["x", "y"])", "");
  std::filesystem::remove_all("traces");
  std::filesystem::rename("arrays", "traces");
  EXPECT_EQ(whole_trace(), expected);
  EXPECT_EQ(gyre("check air.json traces").code, 0);
}

TEST_F(Computed, AKeyIsNeverFoundInThePadding) {
  write(R"j("columns": ["x"], "rows": 4, "padding": {"x": 9}, "fixed": {"computed": {"f": "row"}},
            "computed": {"y": "row_of(t.f, row, t.x, x) == row"})j",
        "x\n1\n2\n");
  EXPECT_EQ(whole_trace(), "f,x,y\n0,1,1\n1,2,1\n2,9,0\n3,9,0\n");
}

TEST_F(Computed, ManyRunsOnManyThreadsSatisfyTheirConstraints) {
  std::string csv = "x\n";
  for (int row = 0; row < 5000; ++row) csv += fmt::format("{}\n", row * row);
  write(R"j("columns": ["x"], "padding": {"x": 1}, "run": 7, "free": ["x"],
            "periodic": {"goes_on": [0, 1, 1, 1, 1, 1, 1]},
            "computed": {"y": {"start": "x", "then": "prev(y)^5 + x"}},
            "constraints": ["y - x - goes_on * prev(y)^5"])j",
        csv);
  EXPECT_EQ(gyre("check air.json traces --strict").code, 0);
  EXPECT_EQ(proof_with("--pow-bits 4"), proof_with("--pow-bits 4 --ranks 4"));
}

TEST_F(Computed, WhatCannotBeComputedIsRefusedWithItsCause) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("computed": {"a": "b", "b": "a"})", "'a' depends on itself"},
      {R"j("computed": {"a": "prev(a)"})j", "'a' depends on itself"},
      {R"j("computed": {"a": {"start": 0, "then": "prev(b)"}, "b": "next(a)"})j", "in a circle"},
      {R"("computed": {"a": "x < 1 < 2"})", "comparisons do not chain"},
      {R"("computed": {"a": "x / 2"})", "write a // b"},
      {R"j("computed": {"a": "rotr(x, 2)"})j", "unknown function 'rotr'"},
      {R"j("computed": {"a": "at(u.x, 0)"})j", "there is no input or table 'u'"},
      {R"("computed": {"a": "p"}, "computed_public": {"p": "x"})", "is computed after it"},
      {R"("words": {"w": ["x", "x"]}, "constraints": ["w[1]"])", "'w[1]' is a word"},
      {R"("computed": {"w": ["x", "x"]}, "constraints": ["w[2]"])", "has w[0] to w[1]"},
      {R"("fixed": {"computed": {"k": "x"}})", "cannot read 'x', but only row and rows"},
      {R"("padding": {})", "'padding' lacks the column 'x'"},
      {R"("padding": {"x": 0}, "rows": 1)", "at least 2 rows"},
      {R"("padding": {"x": 0}, "rows": 2, "least_rows": 3)", "needs more than the 2 rows"},
      {R"("free": ["y"])", "'free' names 'y'"},
      {R"j("let": {"l": "last * x"}, "constraints": ["next(l)"])j", "cannot be read at the offset"},
      {R"("lookups": [{"bus": "b", "values": [1], "count": "auto", "weight": 1}])", "weight 0"}};
  for (const auto& [members, cause] : cases) {
    write(R"("columns": ["x"], )" + members, "x\n1\n2\n");
    expect_refusal(gyre("check air.json traces"), cause);
  }
}

TEST_F(Computed, AnyDegreeIsProvedAndAFalseTraceIsToldInItsOwnTerms) {
  const std::string table = R"j("columns": ["x"], "rows": 4,
      "constraints": [{"name": "cubes", "zero": "(1 - last) * (next(x) - x^3)"}])j";
  for (const std::string protocol : kProtocols) {
    write(table, "x\n2\n8\n512\n134217728\n");
    EXPECT_THAT(gyre("plan air.json traces " + protocol).out, HasSubstr("1 of its 2 columns"));
    ASSERT_EQ(gyre("key air.json -o k --device cpu " + protocol).code, 0);
    EXPECT_THAT(gyre("inspect k").out, HasSubstr("is a key"));
    EXPECT_EQ(gyre("check air.json traces --key k " + protocol).code, 0);
    proof_with(protocol + " --key k");
    EXPECT_EQ(gyre("verify air.json p " + protocol).code, 0);
    EXPECT_EQ(gyre("verify air.json p --key k " + protocol).code, 0);
    write(table, "x\n2\n8\n513\n135005697\n");
    expect_failure(gyre("prove air.json traces -o p --key k " + protocol), 1,
                   "constraint 1 ('cubes') fails on 1 of 4 rows, first on row 1");
  }
  EXPECT_THAT(gyre("plan air.json traces --protocol swirl --preset leaf --json").out,
              HasSubstr(R"("lowered":[])"));
}

TEST_F(Computed, AProofIsBoundToTheFixedFormulasAtAnyHeight) {
  for (const std::string protocol : kProtocols) {
    const auto table = [](int last) {
      return fmt::format(R"("columns": ["x"], "periodic": {{"k": [1, {}]}}, )"
                         R"("constraints": ["x - k"])",
                         last);
    };
    for (const char* csv : {"x\n1\n2\n", "x\n1\n2\n1\n2\n1\n2\n1\n2\n"}) {
      write(table(2), csv);
      proof_with(protocol + (protocol.ends_with("circle") ? " --pow-bits 4" : ""));
      const std::string verify = "verify air.json p --min-security 50 " + protocol;
      EXPECT_EQ(gyre(verify).code, 0);
      expect_refusal(gyre("key air.json -o k " + protocol), "give the traces too");
      write(table(3), csv);
      expect_failure(gyre(verify), 1, "another AIR");
    }
  }
}

TEST_F(Computed, AGivenPublicValueMustBeTheComputedOne) {
  write(R"j("columns": ["x[2]"], "computed_public": {"end": ["x[0]", "x[1]"]},
           "constraints": ["last * (x[0] - end[0])", "last * (x[1] - end[1])"])j",
        "x[1],x[0]\n1,2\n3,4\n");
  EXPECT_THAT(prove("--json").out, HasSubstr(R"("public":{"end[0]":4,"end[1]":3})"));
  io::save("traces/public.json", R"({"end": [4, 5]})");
  EXPECT_EQ(prove().code, 1);
  io::save("traces/public.json", R"({"end": [4]})");
  expect_refusal(prove(), "the list ends before 'end[1]'");
}

TEST_F(Computed, AValueThatNoRowOffersIsFound) {
  use_example("power_chains");
  io::save("traces/seeds.csv", "seed,on\n65536,1\n");
  expect_failure(prove("--reveal"), 1, "bus 'byte': the tuple (256) has a net count of 1");
}

TEST_F(Computed, ABatchGivesTheCommandsProofAndNoticesAChangedFormula) {
  const auto table = [](const std::string& formula) {
    return R"("columns": ["x"], "constraints": ["y^5 - z"], "computed": {"z": "y^5", "y": ")" +
           formula + R"("})";
  };
  io::save("jobs", R"({"air": "air.json", "traces": "traces", "out": "q"})");
  for (const std::string formula : {"x", "x + 1"}) {
    write(table(formula), "x\n1\n2\n");
    ASSERT_EQ(gyre("batch jobs --device cpu --pow-bits 4").code, 0);
    EXPECT_EQ(contents("q"), proof_with("--pow-bits 4"));
  }
}

TEST_F(Computed, TheSha256ExampleAgreesWithSha256sumAtEveryKindOfLength) {
  use_example("sha256");
  for (const size_t size : {0, 1, 55, 56, 63, 64, 119, 120, 300, 1000}) {
    std::string message(size, '\0');
    for (size_t i = 0; i < size; ++i) message[i] = static_cast<char>(i * 37 + 128);
    io::save("traces/message.bytes", message);
    const Outcome proved = prove("--json");
    ASSERT_EQ(proved.code, 0) << size << proved.errors;
    const io::Json result = proved.json();
    const io::Json& values = *result.find("public");
    std::string digest;
    for (int i = 0; i < 32; ++i) {
      digest += fmt::format("{:02x}", std::stoul(values.find(fmt::format("digest[{}]", i))->text));
    }
    EXPECT_THAT(shell("sha256sum traces/message.bytes").out, StartsWith(digest));
  }
}

using Node = std::array<uint64_t, 8>;

constexpr uint64_t kP = 0x7fffffff;
using State = std::array<uint64_t, 16>;

State mixed(const State& old, bool is_external) {
  constexpr uint64_t kQuarter[4][4] = {{2, 3, 1, 1}, {1, 2, 3, 1}, {1, 1, 2, 3}, {3, 1, 1, 2}};
  constexpr int kLogDiagonal[] = {0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 14, 15, 16};
  State x{};
  for (size_t i = 0; i < 16; ++i) {
    const uint64_t diagonal = i == 0 ? kP - 2 : 1 << kLogDiagonal[i];
    for (size_t j = 0; j < 16; ++j) {
      const uint64_t entry = is_external ? kQuarter[i % 4][j % 4] * (i / 4 == j / 4 ? 2 : 1)
                                         : 1 + (i == j ? diagonal : 0);
      x[i] = (x[i] + entry * old[j]) % kP;
    }
  }
  return x;
}

// As examples/merkle/README.md describes it.
Node parent_of(const Node& left, const Node& right) {
  State x{};
  std::ranges::copy(right, std::ranges::copy(left, x.begin()).out);
  std::mt19937 constants;  // NOLINT(bugprone-random-generator-seed): the example's.
  x = mixed(x, true);
  for (int round = 0; round < 22; ++round) {
    const bool is_full = round < 4 || round >= 18;
    for (uint64_t& word : std::span(x).first(is_full ? 16 : 1)) {
      const uint64_t base = word = (word + constants()) % kP;
      for (int i = 1; i < 5; ++i) word = word * base % kP;
    }
    x = mixed(x, is_full);
  }
  Node parent{};
  for (size_t i = 0; i < 8; ++i) parent[i] = (x[i] + left[i]) % kP;
  return parent;
}

TEST_F(Computed, TheMerkleExampleLeadsFromALeafToItsTreesRoot) {
  use_example("merkle");
  std::vector<Node> level(1 << 16);
  for (uint64_t i = 0; i < level.size(); ++i) level[i] = {i};
  while (level.size() > 1) {
    for (size_t i = 0; i < level.size(); i += 2) level[i / 2] = parent_of(level[i], level[i + 1]);
    level.resize(level.size() / 2);
  }
  const auto claim = [&](uint32_t leaf) {
    io::save("traces/public.json",
             fmt::format(R"({{"leaf": [{}, 0, 0, 0, 0, 0, 0, 0], "root": [{}]}})", leaf,
                         fmt::join(level[0], ", ")));
    return prove().code;
  };
  EXPECT_EQ(claim(2026), 0);
  EXPECT_EQ(claim(2027), 1);
}

}  // namespace
}  // namespace gyre::cli
