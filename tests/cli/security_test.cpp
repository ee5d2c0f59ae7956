#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

// A column of zeros that equals its next row.
class Security : public Cli {
 protected:
  static void write_table(size_t n_rows) {
    io::save("air.json", R"json({"gyre_air": 1, "secret": false, "tables": [
      {"name": "t", "columns": ["a"], "constraints": ["next(a) - a"]}]})json");
    std::string rows = "a\n";
    for (size_t row = 0; row < n_rows; ++row) rows += "0\n";
    io::save("traces/t.csv", rows);
  }

  static Outcome make(const std::string& command, const std::string& flags) {
    return gyre(fmt::format("{} air.json traces --device cpu {}", command, flags));
  }
};

TEST_F(Security, TheProverChoosesEnoughQueriesAtEveryHeight) {
  for (const size_t n_rows : {2, 4, 8, 64, 1024}) {
    write_table(n_rows);
    const Outcome proved = make("prove", "-o p --pow-bits 8 --json");
    EXPECT_THAT(proved.errors, Not(HasSubstr("warning")));
    const std::string figures = R"("security_bits":96,"proven_bits":)";
    EXPECT_THAT(proved.out, HasSubstr(figures));
    EXPECT_THAT(gyre("verify air.json p --json --min-security 96").out, HasSubstr(figures));
    EXPECT_THAT(gyre("inspect p --json").out, HasSubstr(figures));
  }
}

TEST_F(Security, GivenSettingsAreKeptAndTheirWeaknessIsTold) {
  write_table(4);
  const std::string flags = " --pow-bits 0 --queries 96";
  const auto tells = AllOf(HasSubstr("39 bits of security"), HasSubstr("--min-security 39"));
  EXPECT_THAT(make("key", "-o k" + flags).errors, tells);
  const Outcome proved = make("prove", "-o p --json" + flags);
  EXPECT_EQ(proved.code, 0);
  EXPECT_THAT(proved.errors, tells);
  EXPECT_THAT(gyre("inspect p").out, AllOf(HasSubstr("--queries 96"), Not(HasSubstr("lifting"))));
  io::save("jobs", R"({"air": "air.json", "traces": "traces", "out": "q"})");
  EXPECT_THAT(gyre("batch jobs --device cpu" + flags).errors, tells);

  for (const char* key : {"", "--key k"}) {
    const Outcome verified = gyre(fmt::format("verify air.json p {}", key));
    EXPECT_EQ(verified.code, 1);
    EXPECT_THAT(verified.errors, AllOf(tells, HasSubstr("88 are required")));
  }
  EXPECT_EQ(gyre("verify air.json p --min-security 40").code, 1);
  EXPECT_EQ(gyre("verify air.json p --min-security 39").code, 0);
}

TEST_F(Security, NoFigureExceedsWhatTheFieldAllows) {
  write_table(16);
  ASSERT_EQ(make("prove", "-o p --pow-bits 0 --queries 4096 --log-blowup 8").code, 0);
  // Eleven quotients on 2^12 points.
  EXPECT_THAT(gyre("verify air.json p").out, HasSubstr("security: 108 bits"));
}

TEST_F(Security, NoNumberStandsForTheProversChoice) {
  write_table(4);
  expect_refusal(make("prove", "-o p --queries 4294967295"), "the number of queries");
}

TEST_F(Cli, JsonHoldsNoRawControlOrDirectionCharacter) {
  use_example("fibonacci");
  const std::string name = "\u009b31m\u202e\u202c\x7f\u00e9";
  io::save("jobs", R"({"air": "air.json", "traces": "traces", "out": "p", "id": ")" + name + "\"}");
  const std::string escaped = R"(\u009b31m\u202e\u202c\u007f\u00e9)";
  const std::string flags = " --device cpu --pow-bits 0";
  EXPECT_THAT(gyre("batch jobs" + flags).out, HasSubstr(escaped));
  EXPECT_THAT(gyre("prove air.json traces --json -o '" + name + "'" + flags).out,
              HasSubstr(escaped));
}

}  // namespace
}  // namespace gyre::cli
