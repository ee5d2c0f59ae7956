#include "tests/support/batch_command.hpp"

namespace gyre::cli {
namespace {

// The example's inputs are air.json, gaps.csv and the folder traces.
class Outputs : public BatchCli {
 protected:
  void SetUp() override {
    BatchCli::SetUp();
    io::save(
        "other.json",
        R"({"gyre_air": 1, "tables": [{"name": "t", "columns": ["a"], "constraints": ["a"]}]})");
    io::save("other/t.csv", "a\n0\n0\n");
    inputs_ = inputs();
  }
  void TearDown() override { EXPECT_EQ(inputs(), inputs_); }

  static std::string other_job(const std::string& out) {
    return fmt::format(R"({{"air": "other.json", "traces": "other", "out": "{}"}})", out) + '\n';
  }

  static BatchOutcome stream(const std::string& lines, const std::string& flags = "") {
    io::save("jobs", lines);
    return BatchOutcome(gyre(fmt::format("batch - --device cpu{} {} <jobs", kQuickFlags, flags)));
  }

 private:
  static std::string inputs() {
    return contents("air.json") + contents("gaps.csv") + contents("traces/list.csv") +
           contents("traces/public.json");
  }

  std::string inputs_;
};

TEST_F(Outputs, NoNameOfAnInputIsWrittenTo) {
  fs::rename("traces/list.csv", "real");
  fs::create_symlink("../real", "traces/list.csv");
  fs::create_hard_link("gaps.csv", "hard");
  fs::create_symlink("traces", "folder");
  for (const std::string output : {"real", "hard", "folder/public.json", "folder/../air.json"}) {
    const std::string cause = "the output " + output + " is one of the inputs";
    expect_refusal(gyre("prove air.json traces -o " + output), cause);
    expect_refusal(gyre("key air.json traces -o " + output), cause);
    expect_refusal(prove("--timeline " + output), cause);
  }
  fs::rename("other/t.csv", "other/t.CSV");
  expect_refusal(gyre("prove other.json other -o other/t.CSV"), "is one of the inputs");
  EXPECT_EQ(contents("other/t.CSV"), "a\n0\n0\n");
}

TEST_F(Outputs, NoOutputBecomesATraceOrAnotherOutput) {
  expect_refusal(gyre("prove air.json traces -o traces/list.NPZ"), "one of the inputs by its name");
  fs::create_symlink("p", "link");
  expect_refusal(prove("--timeline link"), "the output link is also that of the proof");
  expect_refusal(gyre("bench fibonacci --export link --save-air p"), "is also that of --export");
  expect_refusal(gyre("bench files --inputs . --save-air gaps.csv"), "is one of the inputs");
  EXPECT_FALSE(fs::exists("p"));
}

TEST_F(Outputs, ABatchKeepsEveryJobsInputs) {
  fs::create_hard_link("traces/list.csv", "hard");
  const BatchOutcome outcome = batch(other_job("gaps.csv") + other_job("hard") + job("p"));
  EXPECT_THAT(outcome.all("ok"), ElementsAre("false", "false", "true"));
  EXPECT_THAT(outcome.all("error")[0], HasSubstr("gaps.csv is one of the batch's inputs"));
  expect_refusal(batch(job("p"), "--report gaps.csv"), "is one of the batch's inputs");
  // Nobody can tell what a job with a slip in it was meant to read.
  expect_refusal(batch(other_job("gaps.csv") + job("p", R"("kye": 1)")), "holds no proof");
  for (const std::string input : {"air.json", "gaps.csv", "traces/list.csv"}) {
    expect_refusal(batch(job("p", R"("kye": 1)"), "--report " + input), "holds no report");
  }
}

TEST_F(Outputs, AStreamKeepsTheInputsOfEarlierAndLaterJobs) {
  const BatchOutcome outcome = stream(other_job("gaps.csv") + other_job("air.json") + job("p") +
                                      other_job("traces/list.csv") + other_job("jobs"));
  EXPECT_THAT(outcome.all("error"), ElementsAre(HasSubstr("may be another job's input"),
                                                HasSubstr("may be another job's input"), "",
                                                HasSubstr("is one of the batch's inputs"),
                                                HasSubstr("is one of the batch's inputs")));
  fs::rename("p", "p.json");
  EXPECT_EQ(stream(other_job("p.json")).code, 0);

  fs::copy("other.json", "other.air");
  expect_refusal(stream(other_job("other.air")), "holds no proof");

  expect_refusal(stream(job("q"), "--report traces/list.csv"), "holds no report");
  const BatchOutcome reported = stream(job("q"), "--report traces/new.csv");
  expect_refusal(reported, "traces/new.csv is one of the batch's inputs");
  EXPECT_THAT(reported.all("ok"), ElementsAre("true"));
  for (int run = 0; run < 2; ++run) EXPECT_EQ(stream(job("q"), "--report report").code, 0);
}

TEST_F(Outputs, CheckAndPlanRefuseTheKeysThatProveRefuses) {
  const std::string gaps = contents("gaps.csv");
  for (const std::string flags : {"circle --pow-bits 4", "swirl --preset test"}) {
    const std::string protocol = " --protocol " + flags.substr(0, flags.find(' '));
    ASSERT_EQ(gyre("key air.json traces -o k --device cpu --protocol " + flags).code, 0);
    EXPECT_EQ(gyre("check air.json traces --key k" + protocol).code, 0);
    io::save("gaps.csv", std::string(gaps).replace(gaps.find("15"), 2, "99"));
    for (const std::string command : {"check", "plan --device cpu", "prove -o p --device cpu"}) {
      expect_refusal(gyre(fmt::format("{} air.json traces --key k{}", command, protocol)),
                     "the fixed columns of air.json are not those that k pins");
    }
    io::save("gaps.csv", gaps);
  }
}

TEST_F(Outputs, VerifySaysWhichPublicValuesAFileLeavesFree) {
  io::save("two.json", R"({"gyre_air": 1, "tables": [{"name": "t", "columns": ["a"],
      "public": ["x", "y"], "constraints": ["a * x", "a * y"]}]})");
  io::save("other/public.json", R"({"x": 1, "y": 2})");
  ASSERT_EQ(gyre("prove two.json other -o p --device cpu --pow-bits 0 --queries 2").code, 0);
  const auto verify = [](const std::string& values) {
    io::save("required", values);
    return gyre("verify two.json p --min-security 0 --public required");
  };
  expect_refusal(verify("{}"), "required gives no public value, so it would require nothing");
  const Outcome partial = verify(R"({"x": 1})");
  EXPECT_EQ(partial.code, 0);
  EXPECT_THAT(partial.errors, HasSubstr("required does not require the public value 'y'"));
  EXPECT_EQ(verify(R"({"x": 1, "y": 2})").errors, "");
}

}  // namespace
}  // namespace gyre::cli
