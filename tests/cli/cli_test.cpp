#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

class Example : public Cli, public testing::WithParamInterface<const char*> {};

TEST_P(Example, IsCheckedProvedAndVerifiedWithTheDefaults) {
  use_example(GetParam());
  EXPECT_EQ(gyre("check air.json traces").out, "the traces satisfy the AIR\n");
  const Outcome proved = gyre("prove air.json traces -o p");
  ASSERT_EQ(proved.code, 0) << proved.errors;
  EXPECT_THAT(proved.errors, HasSubstr("using "));
  const Outcome verified = gyre("verify air.json p");
  EXPECT_EQ(verified.code, 0);
  EXPECT_THAT(verified.out, AllOf(HasSubstr("accepted"), HasSubstr("96 bits")));
}

INSTANTIATE_TEST_SUITE_P(, Example,
                         testing::Values("fibonacci", "range_check", "vm", "two_protocols",
                                         "sha256", "power_chains", "merkle"));

TEST_F(Cli, TheFibonacciBenchmarkGivesStwosKnownAnswer) {
  ASSERT_EQ(gyre("bench fibonacci --log-rows 12 --repeats 1 --export f.json").code, 0);
  EXPECT_THAT(shell("sha256sum f.json").out,
              HasSubstr("43cdc619cce2dd1a4d2f6bfeb3f63128b55466d1c67a1d5d65a8596241f6be2a"));
  EXPECT_EQ(gyre("bench poseidon2 --log-rows 8 --repeats 1 --pow-bits 0").code, 0);
}

TEST_F(Cli, JsonHoldsTheStatementAndTheStages) {
  use_example("fibonacci");
  const io::Json proved = prove("--json").json();
  for (const char* key : {"device", "ranks", "peak_bytes", "stages"}) {
    EXPECT_NE(proved.find(key), nullptr) << key;
  }
  EXPECT_THAT(gyre("verify air.json p --json").out, AllOf(HasSubstr(R"("public":{"result":987})"),
                                                          HasSubstr(R"("heights":{"steps":16})")));
  EXPECT_THAT(gyre("export p").out, StartsWith(R"({"config":{"pow_bits":10,)"));
  EXPECT_THAT(gyre("export p --statement").out, HasSubstr(R"("log_rows":4)"));
}

TEST_F(Cli, FalseProofsExitWithOne) {
  use_example("fibonacci");
  ASSERT_EQ(prove().code, 0);
  io::save("other.json", R"({"result": 988})");
  EXPECT_EQ(gyre("verify air.json p --public traces/public.json").code, 0);
  EXPECT_EQ(gyre("verify air.json p --public other.json").code, 1);
  EXPECT_EQ(gyre("verify air.json p --min-security 97").code, 1);
  const std::string proof = contents("p");
  for (const std::string& damaged : {proof.substr(0, 500), proof + '\0', std::string()}) {
    io::save("p", damaged);
    EXPECT_EQ(gyre("verify air.json p").code, 1);
  }
  expect_refusal(gyre("verify air.json absent"), "absent");
}

TEST_F(Cli, AKeyPinsTheSettingsAndReplacesTheFixedColumns) {
  use_example_with_files();
  ASSERT_EQ(gyre("key air.json traces -o k --hash blake2s-m31 --pow-bits 6 --queries 100").code, 0);
  expect_refusal(gyre("prove air.json traces -o p --key k --queries 3"), "pins");
  ASSERT_EQ(gyre("prove air.json traces -o p --key k").code, 0);
  EXPECT_THAT(gyre("export --key k").out, HasSubstr(R"("fixed_root":[)"));
  fs::remove("gaps.csv");
  EXPECT_THAT(gyre("verify air.json p --key k").out,
              HasSubstr("89 bits (conjectured), 42 proven, blake2s-m31"));
  expect_refusal(gyre("verify air.json p"), "gaps.csv");
  expect_refusal(gyre("verify air.json p --key p"), "it is a proof, not a key");
}

TEST_F(Cli, AFailureLeavesTheOutputAsItWas) {
  use_example("fibonacci");
  io::save("p", "precious");
  io::save("traces/public.json", R"({"result": 5})");
  const Outcome broken = prove();
  EXPECT_EQ(broken.code, 1);
  EXPECT_THAT(broken.errors, AllOf(HasSubstr("last * (b - result)"), HasSubstr("row 15")));
  EXPECT_EQ(gyre("check air.json traces").code, 1);
  EXPECT_EQ(prove("--memory 1KiB").code, 3);
  EXPECT_EQ(gyre("prove air.json traces -o p --device gpu", "CUDA_VISIBLE_DEVICES=").code, 3);
  io::save("traces/steps.csv", "a,b\n0,1\n1,x\n");
  expect_refusal(prove(), "steps.csv");
  io::save("traces/steps.csv", "a,b\n0,1\n1,1\n");
  expect_refusal(prove(), "steps.csv: table 'steps' has 2 rows, but the AIR says 16");
  EXPECT_EQ(contents("p"), "precious");
}

TEST_F(Cli, WrongCallsAreNamed) {
  use_example("fibonacci");
  expect_refusal(gyre("porve"), "did you mean 'prove'");
  expect_refusal(gyre("prove air.json traces"), "--output is required");
  expect_refusal(gyre("prove air.json traces -o air.json"), "is one of the inputs");
  expect_refusal(gyre("prove air.json traces -o absent/p"), "absent");
  expect_refusal(gyre("prove air.json traces -o p --device tpu"), "no device 'tpu'");
  expect_refusal(gyre("prove air.json traces -o traces/steps.npy"), "is one of the inputs");
  EXPECT_THAT(prove("--json --fold-step x").out, HasSubstr(R"("ok":false)"));
  expect_refusal(prove("--hash sha"), "no hash 'sha'");
  expect_refusal(prove("--log-blowup 0"), "log blowup is 0");
  expect_refusal(prove("--log-blowup -1"), "whole number");
  expect_refusal(prove("--fold-step 5"), "more than the log height 4");
  expect_refusal(prove("--memory lots"), "--memory takes");
  io::save("air.json", R"({"gyre_air": 1, "tables": [
    {"name": "steps", "columns": ["a", "b"], "constraints": ["a", "a^b"]}]})");
  expect_refusal(prove(), "table 'steps', constraint 2");
  EXPECT_FALSE(fs::exists("p"));
}

class Inspect : public Cli {
 protected:
  void SetUp() override {
    use_example("fibonacci");
    ASSERT_EQ(prove().code, 0);
  }
};

TEST_F(Inspect, ShowsTheClaimAndDoesNotVouchForIt) {
  const Outcome outcome = gyre("inspect p");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("not verified"), HasSubstr("public result = 987"),
                                 HasSubstr("table steps: 16 rows"), HasSubstr("96 bits"),
                                 HasSubstr("--pow-bits 10 --queries 104")));
  EXPECT_THAT(gyre("inspect p --json").out, HasSubstr(R"("verified":false)"));
  expect_refusal(gyre("inspect air.json"), "not a valid proof");
}

TEST_F(Inspect, ThePartsAddUpToTheFile) {
  const io::Json json = gyre("inspect p --json").json();
  uint64_t total_bytes = 0;
  for (const io::Json& part : json.find("parts")->items) {
    total_bytes += std::stoull(part.find("bytes")->text);
  }
  EXPECT_EQ(total_bytes, fs::file_size("p"));
  // The fixed, main and composition trees.
  EXPECT_THAT(gyre("inspect p --json").out, HasSubstr(R"({"name":"roots","bytes":96})"));
}

TEST_F(Inspect, NamesCannotLeaveTheirLine) {
  std::string proof = contents("p");
  proof.replace(proof.find("steps"), 5, "\x1b[2J\n");
  proof.replace(proof.find("result"), 6, "\r\xff\xc2\x9bxy");
  io::save("p", proof);
  EXPECT_THAT(gyre("inspect p").out, AllOf(HasSubstr(R"(table \x1b[2J\n: 16 rows)"),
                                           HasSubstr(R"(public \r\xff\u009bxy = 987)")));
  const Outcome as_json = gyre("inspect p --json");
  EXPECT_THAT(as_json.out, Not(HasSubstr("\xc2\x9b")));
  EXPECT_EQ(as_json.json().find("heights")->items.size(), 1);
}

}  // namespace
}  // namespace gyre::cli
