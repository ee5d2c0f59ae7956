#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

class SwirlCli : public Cli {
 protected:
  // Gives every command the protocol.
  static Outcome swirl(const std::string& arguments) {
    return gyre(arguments + " --protocol swirl");
  }

  void use_vector(const std::string& name) {
    use_example("../tests/vectors/swirl/" + name);
    mark_as_no_secret("air.json");
  }
};

class SwirlExample : public SwirlCli, public testing::WithParamInterface<const char*> {};

TEST_P(SwirlExample, IsCheckedProvedAndVerifiedWithTheDefaults) {
  use_example(GetParam());
  EXPECT_EQ(swirl("check air.json traces").out, "the traces satisfy the AIR\n");
  const Outcome proved = swirl("prove air.json traces -o p");
  ASSERT_EQ(proved.code, 0) << proved.errors;
  const Outcome verified = swirl("verify air.json p");
  EXPECT_EQ(verified.code, 0);
  EXPECT_THAT(verified.out,
              AllOf(HasSubstr("accepted"), HasSubstr("100 bits"), HasSubstr("preset app")));
  // The protocol never comes from the proof.
  expect_failure(gyre("verify air.json p"), 1, "its protocol is swirl, not circle");
}

INSTANTIATE_TEST_SUITE_P(, SwirlExample,
                         testing::Values("fibonacci", "range_check", "vm", "two_protocols"));

TEST_F(SwirlCli, KeysAndProofsGoBothWays) {
  use_vector("mixed");
  ASSERT_EQ(gyre("key air.json traces -o k --params params.json").code, 0);
  EXPECT_EQ(gyre("export --key k").out, contents("key.bin"));
  for (const std::string flags : {"--key k", "--key key.bin", "--params params.json"}) {
    ASSERT_EQ(gyre("prove air.json traces -o p " + flags).code, 0) << flags;
    EXPECT_EQ(gyre("export p").out, contents("proof.bin"));
  }
  for (const std::string files :
       {"p --key k", "p --key key.bin", "proof.bin --key k", "proof.bin --key key.bin"}) {
    EXPECT_EQ(gyre("verify air.json " + files + " --min-security 0").code, 0) << files;
    EXPECT_EQ(gyre("verify air.json " + files).code, 1) << files;
  }
  EXPECT_THAT(gyre("verify air.json proof.bin").errors, HasSubstr("only with a key"));
  expect_refusal(gyre("prove air.json traces -o p --key k --preset app"), "pins");
  expect_refusal(gyre("inspect proof.bin"), "in OpenVM's codec");
  expect_refusal(gyre("verify air.json p --key air.json"), "neither Gyre's key file nor OpenVM's");
  expect_refusal(gyre("verify air.json p --key proof.bin"), "proof.bin: not a valid key");
  expect_refusal(gyre("key air.json traces -o params.json --params params.json"),
                 "one of the inputs");
}

TEST_F(SwirlCli, ATableWithoutConstraintsTakesThemFromTheKey) {
  use_vector("upstream_key");
  expect_refusal(gyre("prove air.json traces -o p"), "needs a key");
  expect_refusal(gyre("verify air.json proof.bin"), "needs a key");
  EXPECT_EQ(gyre("check air.json traces --key key.bin").code, 0);
  ASSERT_EQ(gyre("prove air.json traces -o p --key key.bin").code, 0);
  EXPECT_EQ(gyre("export p").out, contents("proof.bin"));
}

TEST_F(SwirlCli, JsonHoldsTheStatement) {
  use_example("fibonacci");
  const Outcome proved = swirl("prove air.json traces -o p --preset test --json --timeline t.json");
  const auto statement =
      AllOf(HasSubstr(R"("protocol":"swirl")"), HasSubstr(R"("public":{"result":987})"),
            HasSubstr(R"("preset":"test","log_stack":10)"), HasSubstr(R"("key_hash":")"));
  EXPECT_THAT(proved.out, AllOf(statement, HasSubstr(R"("stages":[{)")));
  EXPECT_THAT(swirl("verify air.json p --json --min-security 0").out, statement);
  EXPECT_THAT(gyre("export p --statement").out, AllOf(statement, HasSubstr(R"("log_rows":4)")));
  EXPECT_THAT(contents("t.json"), HasSubstr("self-check"));
  EXPECT_THAT(gyre("inspect p").out, HasSubstr("--protocol swirl --preset test --log-stack 10"));

  const Outcome inspected = gyre("inspect p --json");
  EXPECT_THAT(inspected.out, statement);
  const io::Json json = inspected.json();
  uint64_t total_bytes = 0;
  for (const io::Json& part : json.find("parts")->items)
    total_bytes += std::stoull(part.find("bytes")->text);
  EXPECT_EQ(total_bytes, fs::file_size("p"));
}

TEST_F(SwirlCli, FalseTracesAndProofsExitWithOne) {
  use_example("range_check");
  ASSERT_EQ(swirl("prove air.json traces -o p").code, 0);
  EXPECT_EQ(swirl("verify air.json p --min-security 101").code, 1);
  const std::string proof = contents("p");
  for (const std::string& damaged : {proof.substr(0, 500), proof + '\0', std::string()}) {
    io::save("damaged", damaged);
    EXPECT_EQ(swirl("verify air.json damaged").code, 1);
  }
  io::save("traces/words.csv", "word\n65536\n");
  expect_failure(swirl("prove air.json traces -o p"), 1,
                 "bus 'byte': the tuple (256) has a net count of 1");
  EXPECT_EQ(swirl("check air.json traces").code, 1);
  EXPECT_EQ(contents("p"), proof);
}

TEST_F(SwirlCli, WrongCallsAreNamed) {
  use_example("fibonacci");
  const auto refused = [](const std::string& flags, const std::string& cause) {
    expect_refusal(swirl("prove air.json traces -o p " + flags), cause);
  };
  refused("--preset root", "no preset 'root'");
  refused("--log-stack 10", "preset app is 10, but must be from 11 to 26");
  refused("--preset test --log-stack 3", "table 'steps' has 2^4 rows");
  refused("--queries 3", "--queries is a setting of circle");
  refused("--params absent.json", "absent.json");
  refused("--params p.json --preset app", "leave out --preset");
  expect_refusal(gyre("prove air.json traces -o p --preset app"), "--preset is a setting of swirl");
  EXPECT_EQ(swirl("prove air.json traces -o p --memory 1KiB").code, 3);
  ASSERT_EQ(gyre("key air.json traces -o k").code, 0);
  refused("--key k", "k is for the protocol circle");
  io::save("traces/steps.csv", "a,b\n0,2013265921\n");
  refused("", "2013265921");
  EXPECT_FALSE(fs::exists("p"));
}

}  // namespace
}  // namespace gyre::cli
