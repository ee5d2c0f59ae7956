// What `check` finds that an AIR fails to prove.

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

class Probe : public Cli {
 protected:
  static std::string warnings(const std::string& tables, const std::string& csv) {
    io::save("air.json", R"({"gyre_air": 1, "tables": [{"name": "t", )" + tables + "}]}");
    io::save("t.csv", csv);
    io::save("public.json", R"({"out": 3})");
    const Outcome checked = gyre("check air.json . --strict");
    EXPECT_THAT(checked.out, EndsWith("the traces satisfy the AIR\n")) << checked.errors;
    EXPECT_EQ(checked.code, checked.out.starts_with("warning") ? 1 : 0);
    EXPECT_EQ(gyre("check air.json .").code, 0);
    return checked.out;
  }
};

TEST_F(Probe, NamesACellThatCanChangeUnlessItIsFree) {
  const std::string table = R"j("columns": ["a"], "public": ["out"],
      "constraints": ["(1 - last) * (next(a) - a - 1)", "last * (a - out)"])j";
  const std::string csv = "a\n0\n1\n2\n3\n";
  EXPECT_THAT(
      warnings(table, csv),
      HasSubstr("table 't': the column 'a' can change from 0 to 1 on row 0, followed by the "
                "public value 'out', 'a', and nothing breaks"));
  EXPECT_THAT(warnings(table + R"(, "free": {"a": "first * last"})", csv), HasSubstr("on row 0"));
  EXPECT_THAT(warnings(table + R"(, "free": {"a": "first"})", csv), Not(HasSubstr("warning")));
}

TEST_F(Probe, PassesOverAColumnThatNothingMentions) {
  EXPECT_EQ(
      warnings(R"("columns": ["a", "b"], "free": ["b"], "constraints": ["a"])", "a,b\n0,1\n0,2\n"),
      "the traces satisfy the AIR\n");
}

TEST_F(Probe, NamesAPublicValueThatNothingBinds) {
  const std::string table = R"("columns": ["a"], "public": ["out"], "constraints": ["a")";
  EXPECT_THAT(warnings(table + "]", "a\n0\n0\n"), HasSubstr("mentions the public value 'out'"));
  EXPECT_THAT(gyre("prove air.json . -o p --pow-bits 4").errors, HasSubstr("public value 'out'"));
  EXPECT_THAT(warnings(table + R"(, "a * out"])", "a\n0\n0\n"),
              HasSubstr("nothing binds the public value 'out': 4 passes as well as 3"));
}

TEST_F(Probe, NamesAnUnboundedCountAndATableOfTheProversChoice) {
  EXPECT_THAT(
      warnings(R"("columns": ["x", "on"], "free": ["on"], "lookups": [
                    {"bus": "b", "values": [1], "count": "on"},
                    {"bus": "b", "values": ["x"], "count": "auto"}])",
               "x,on\n1,1\n2,0\n"),
      AllOf(
          HasSubstr("lookup 1: nothing keeps its count on the bus 'b' within the weight 1"),
          HasSubstr("lookup 2: the prover chooses what it offers on the bus 'b': the column 'x'")));
}

TEST_F(Probe, NamesAnIntegerThatIsNotBelowTheModulus) {
  EXPECT_THAT(warnings(R"("columns": ["a"], "constraints": ["a - 2^32 + 0xffffffff + 2^30 * 0"])",
                       "a\n1\n1\n"),
              AllOf(HasSubstr("'2^32' is not below the modulus 2147483647, so it stands for 2"),
                    HasSubstr("'0xffffffff' is not"), Not(HasSubstr("'2^30'"))));
}

// The square keeps `b[0]` from following a change to one of the others.
TEST_F(Probe, NamesADigitThatOnlyBorrowingFromTwoOthersCanChange) {
  const std::string table = R"j("columns": ["b[3]"], "constraints": [
      "b[0]^2 + 4 * b[1] + 8 * b[2] - 8", "b[1] * (b[1] - 1)", "b[2] * (b[2] - 1)")j";
  const std::string csv = "b[0],b[1],b[2]\n0,0,1\n0,0,1\n";
  EXPECT_THAT(warnings(table + "]", csv),
              HasSubstr("'b[0]' can change from 0 to 2 on row 0, followed by 'b[1]', 'b[2]'"));
  EXPECT_THAT(warnings(table + R"j(, "b[0] * (b[0] - 1)"])j", csv), Not(HasSubstr("warning")));
}

TEST_F(Probe, NamesATableThatCanEndBeforeItBindsAPublicValue) {
  const std::string table = R"j("columns": ["a", "done"], "public": ["out"], "constraints": [
      "first * a", "(1 - last) * (next(a) - a - 1)", "6 * done - a * (a - 1) * (a - 2)",
      "done * (a - out)")j";
  const std::string csv = "a,done\n0,0\n1,0\n2,0\n3,1\n";
  EXPECT_THAT(
      warnings(table + "]", csv),
      HasSubstr("end after 2 of its 4 rows, and then nothing binds the public value 'out'"));
  EXPECT_THAT(warnings(table + R"j(, "last * (1 - done)"])j", csv), Not(HasSubstr("warning")));
  EXPECT_THAT(warnings(table + R"(], "rows": 4)", csv), Not(HasSubstr("warning")));
}

TEST_F(Probe, FlagsTheSmallExamplesWithoutAnyOneOfTheirConstraints) {
  size_t n_mutants = 0;
  std::vector<std::string> missed;
  for (const char* name : {"fibonacci", "range_check", "two_protocols", "vm", "power_chains"}) {
    std::filesystem::remove_all("traces");
    for (const char* file : {"air.json", "README.md"}) std::filesystem::remove(file);
    use_example(name);
    const nlohmann::json air = nlohmann::json::parse(contents("air.json"));
    for (size_t table = 0; table < air["tables"].size(); ++table) {
      const nlohmann::json all = air["tables"][table].value("constraints", nlohmann::json::array());
      for (size_t i = 0; i < all.size(); ++i, ++n_mutants) {
        nlohmann::json mutant = air;
        mutant["tables"][table]["constraints"].erase(i);
        io::save("air.json", mutant.dump());
        if (!gyre("check air.json traces").out.starts_with("warning"))
          missed.push_back(all[i].dump());
      }
    }
  }
  EXPECT_EQ(n_mutants, 33);
  EXPECT_THAT(missed, testing::IsEmpty());
}

TEST_F(Probe, FlagsSha256WithoutAConstraintOfEachKind) {
  use_example("sha256");
  const nlohmann::json air = nlohmann::json::parse(contents("air.json"));
  for (const std::string start : {"e[9] * ", "ends * (next(chain2", "(1 - restart) * (next(e[0])",
                                  "restart * (next(h[0])", "last * (after7_high"}) {
    nlohmann::json mutant = air;
    nlohmann::json& all = mutant["tables"][0]["constraints"];
    const auto is_it = [&](const nlohmann::json& own) {
      return own.get<std::string>().starts_with(start);
    };
    all.erase(std::ranges::find_if(all, is_it));
    io::save("air.json", mutant.dump());
    EXPECT_THAT(gyre("check air.json traces").out, testing::StartsWith("warning")) << start;
  }
}

}  // namespace
}  // namespace gyre::cli
