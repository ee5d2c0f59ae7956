#include "tests/processes/launcher.hpp"
#include "tests/support/batch_command.hpp"

namespace gyre::cli {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

class LaunchedBatch : public Launched {
 protected:
  BatchOutcome batch(const std::string& lines, const std::string& gpus, const std::string& flags) {
    use_example("two_protocols");
    io::save("jobs", lines);
    return BatchOutcome(
        mpirun(fmt::format("-n 2 '{}' batch {}{} <jobs", simulated_program(), flags, kQuickFlags),
               fmt::format("GYRE_SIMULATED_GPUS='{}'", gpus)));
  }
};

TEST_F(LaunchedBatch, ProcessesShareTheJobsAndTheFirstHasTheResultsInOrder) {
  const BatchOutcome outcome = batch(jobs(3) + job("s", R"("protocol": "swirl")") + job("p0"), ";",
                                     "jobs --schedule round-robin");
  EXPECT_EQ(outcome.code, 2) << outcome.errors;
  EXPECT_THAT(outcome.all("out"), ElementsAre("p0", "p1", "p2", "s", "p0"));
  EXPECT_THAT(outcome.all("device"), ElementsAre(EndsWith("/gpu:0"), EndsWith("/gpu:1"),
                                                 EndsWith("/gpu:0"), EndsWith("/gpu:1"), ""));
  EXPECT_EQ(contents("p0"), single_proof());
  EXPECT_EQ(contents("p1"), single_proof());
  EXPECT_EQ(contents("s"), single_proof("--protocol swirl --preset test"));
}

TEST_F(LaunchedBatch, AJobThatFailsInOneProcessMovesToAnother) {
  const BatchOutcome outcome = batch(jobs(2), ";fault=sticky", "- --schedule round-robin");
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_THAT(outcome.all("attempts"), ElementsAre("1", "2"));
  EXPECT_THAT(outcome.all("device"), Each(EndsWith("/gpu:0")));
}

TEST_F(LaunchedBatch, AProcessWithoutAGpuIsLeftOut) {
  const BatchOutcome outcome = batch(jobs(1), "fault=start;", "jobs --device gpu");
  EXPECT_THAT(outcome.all("device"), ElementsAre(EndsWith("/gpu:1")));
  EXPECT_THAT(outcome.errors, HasSubstr("is left out: no GPU starts"));
}

TEST_F(LaunchedBatch, AWrongFileEndsEveryProcess) {
  expect_refusal(batch("[]", ";", "jobs"), "jobs, line 1: this is a list");
}

}  // namespace
}  // namespace gyre::cli
