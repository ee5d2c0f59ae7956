// When a proof hides its traces, and what else keeps them secret.

#include <fcntl.h>
#include <sys/mman.h>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

class Secrets : public Cli {
 protected:
  Secrets() {
    std::filesystem::create_directory("traces");
    write("");
    io::save("traces/t.csv", "pin,square\n4711,22193521\n4711,22193521\n");
    io::save("jobs", R"({"air": "air.json", "traces": "traces", "out": "p"})");
  }

  static void write(const std::string& member) {
    io::save("air.json", R"({"gyre_air": 1, )" + member + R"("tables": [{"name": "t", "columns":
        ["pin", "square"], "constraints": ["pin^2 - square"],
        "lookups": [{"bus": "b", "values": ["pin"]}, {"bus": "b", "values": [4711], "count": -1}]}]})");
  }

  static bool shows_the_pin(const std::string& path) {
    return contents(path).find(std::string("\x67\x12\0\0", 4)) != std::string::npos;
  }

  static Outcome batch(const std::string& flags = "") {
    return gyre("batch jobs --device cpu --pow-bits 4 " + flags);
  }
};

TEST_F(Secrets, AreHiddenUnlessTheAirOrTheCallerSaysOtherwise) {
  EXPECT_THAT(prove().out, HasSubstr("traces: hidden"));
  EXPECT_FALSE(shows_the_pin("p"));
  EXPECT_THAT(gyre("verify air.json p --json").out, HasSubstr(R"("hiding":true)"));
  EXPECT_THAT(gyre("inspect p").out, HasSubstr("traces: hidden"));
  std::filesystem::rename("p", "hidden");

  EXPECT_THAT(prove("--reveal").out, HasSubstr("traces: revealed"));
  EXPECT_TRUE(shows_the_pin("p"));
  EXPECT_THAT(gyre("verify air.json p --json --min-security 0").out,
              HasSubstr(R"("hiding":false)"));
  const std::string revealed = contents("p");
  write(R"("secret": false, )");
  prove();
  EXPECT_TRUE(contents("p") == revealed);
  EXPECT_EQ(gyre("verify air.json hidden").code, 0);
}

TEST_F(Secrets, WhatCannotHideIsRefusedBeforeTheTracesAreRead) {
  ASSERT_EQ(gyre("key air.json traces -o k --device cpu --reveal").code, 0);
  expect_refusal(gyre("prove air.json nowhere -o p --protocol swirl"),
                 R"(swirl cannot hide the traces; if they are no secret, put "secret": false)");
  expect_refusal(gyre("prove air.json nowhere -o p --key k"), "is for proofs that reveal");
  EXPECT_THAT(gyre("batch jobs --device cpu --protocol swirl").out, HasSubstr("cannot hide"));
  EXPECT_EQ(gyre("batch jobs --device cpu --protocol swirl --reveal").code, 0);
  expect_refusal(prove("--log-lifting 8"), "hiding needs a log lifting size of 10");
}

TEST_F(Secrets, AKeyPinsTheKind) {
  const std::string settings = " --device cpu --pow-bits 10 --queries 104";
  ASSERT_EQ(gyre("key air.json traces -o hiding" + settings).code, 0);
  ASSERT_EQ(gyre("key air.json traces -o revealing --reveal" + settings).code, 0);
  expect_refusal(prove("--key hiding --reveal"), "is for hidden proofs");
  write(R"("secret": false, )");
  EXPECT_THAT(prove("--key hiding").out, HasSubstr("traces: hidden"));
  EXPECT_EQ(gyre("verify air.json p --key hiding").code, 0);
  expect_failure(gyre("verify air.json p --key revealing --min-security 0"), 1,
                 "the key is for revealed proofs");
  prove();
  expect_failure(gyre("verify air.json p --key hiding --min-security 0"), 1,
                 "the key is for hidden proofs");
}

TEST_F(Secrets, AFailureSaysWhereAndShowsNoValue) {
  io::save("traces/t.csv", "pin,square\n4711,22193521\n8642,1\n");
  for (const Outcome& outcome : {prove(), batch()}) {
    EXPECT_THAT(
        outcome.out + outcome.errors,
        AllOf(HasSubstr("first on row 1"), HasSubstr("lookup 1, row 1"), Not(HasSubstr("8642"))));
  }
  EXPECT_THAT(prove("--reveal").errors, HasSubstr("pin = 8642"));
  EXPECT_THAT(gyre("check air.json traces").out, HasSubstr("pin = 8642"));
}

TEST_F(Secrets, AReceiptTellsTheKindsApartAndIsNoFunctionOfTheTraces) {
  const auto is_skipped = [](const std::string& flags) {
    return batch(flags).out.find(R"("skipped":true)") != std::string::npos;
  };
  const auto inputs_line = [] { return shell("head -1 .gyre-receipts/p").out; };
  EXPECT_FALSE(is_skipped("--reveal"));
  EXPECT_FALSE(is_skipped(""));
  EXPECT_FALSE(shows_the_pin("p"));
  EXPECT_TRUE(is_skipped(""));
  const std::string first = inputs_line();
  shell("cp traces/t.csv copy && mv copy traces/t.csv");
  EXPECT_FALSE(is_skipped(""));
  EXPECT_NE(inputs_line(), first);
}

TEST_F(Secrets, AnInputThatChangesThroughAMappingIsProvedAgain) {
  io::save("air.json", R"j({"gyre_air": 1, "inputs": [{"name": "m", "bytes": true}], "tables": [
      {"name": "u", "rows": 2, "columns": [], "computed": {"x": "at(m.byte, 0)"},
       "computed_public": {"out": "x"}, "constraints": ["x - out"]}]})j");
  std::filesystem::remove("traces/t.csv");
  io::save("traces/m.bytes", "?");
  const io::Descriptor file(::open("traces/m.bytes", O_RDWR), "open", "m.bytes");
  void* mapped = ::mmap(nullptr, 1, PROT_WRITE, MAP_SHARED, file.number(), 0);
  for (const int byte : {11, 22}) {
    *static_cast<char*>(mapped) = static_cast<char>(byte);
    EXPECT_THAT(batch().out, HasSubstr(fmt::format(R"("out":{})", byte)));
  }
  ::munmap(mapped, 1);
}

}  // namespace
}  // namespace gyre::cli
