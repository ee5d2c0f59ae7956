// tests/stored/ has an AIR file, keys, proofs and receipts of each format version. They are never
// made again: a change that fails here breaks the files that users keep.

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

class StoredFiles : public Cli, public testing::WithParamInterface<const char*> {
 protected:
  static Outcome run(std::string_view command, std::string_view flags) {
    return gyre(fmt::format("{} {} --protocol {}", command, flags, GetParam()));
  }
};

INSTANTIATE_TEST_SUITE_P(, StoredFiles, testing::Values("circle", "swirl"));

TEST_P(StoredFiles, OfVersion1VerifyAndAreProvedAgainByteForByte) {
  use_example("../tests/stored/v1");
  const std::string proof = fmt::format("{}.proof", GetParam());
  const std::string with_key = fmt::format("--key {}.key", GetParam());
  for (const std::string& flags : {std::string(), with_key}) {
    const Outcome verified =
        run("verify air.json --min-security 0 --public traces/public.json " + proof, flags);
    EXPECT_EQ(verified.code, 0) << verified.errors;
  }
  ASSERT_EQ(run("prove air.json traces -o again --device cpu --reveal", with_key).code, 0);
  EXPECT_TRUE(contents("again") == contents(proof));
}

TEST_P(StoredFiles, ReceiptsOfVersion1SpareTheirJobs) {
  use_example("../tests/stored/v1");
  const std::string batch = fmt::format("batch {}.jobs", GetParam());
  EXPECT_THAT(run(batch, "--device cpu --reveal").out, HasSubstr(R"("skipped":true)"));
}

TEST_F(Cli, AStoredHiddenProofAndKeyVerifyAndTheKeyServesAnother) {
  use_example("../tests/stored/v1");
  use_example("../tests/stored/v2");
  ASSERT_EQ(gyre("prove air.json traces -o again --device cpu --key hidden.key").code, 0);
  for (const char* words :
       {"hidden.proof", "hidden.proof --key hidden.key", "again --key hidden.key"}) {
    EXPECT_THAT(gyre(fmt::format("verify air.json --public traces/public.json {}", words)).out,
                HasSubstr("traces: hidden"));
  }
}

TEST_F(Cli, AReceiptForChosenQueriesDoesNotPassForTheStandardNumber) {
  use_example("fibonacci");
  io::save("jobs", R"({"air": "air.json", "traces": "traces", "out": "p"})");
  const auto is_skipped = [](const std::string& flags) {
    const Outcome outcome = gyre("batch jobs --device cpu --pow-bits 4 " + flags);
    EXPECT_EQ(outcome.code, 0) << outcome.errors;
    return outcome.out.find(R"("skipped":true)") != std::string::npos;
  };
  EXPECT_FALSE(is_skipped(""));
  EXPECT_TRUE(is_skipped(""));
  EXPECT_FALSE(is_skipped("--queries 70"));
  EXPECT_TRUE(is_skipped("--queries 70"));
}

}  // namespace
}  // namespace gyre::cli
