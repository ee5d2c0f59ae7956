#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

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
  EXPECT_EQ(total_bytes, std::filesystem::file_size("p"));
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
