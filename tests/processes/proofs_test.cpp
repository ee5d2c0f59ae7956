#include <csignal>

#include "tests/processes/launcher.hpp"

namespace gyre::cli {
namespace {

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string command(int n_processes, const std::string& arguments) {
  return fmt::format("-n {} '{}' {}", n_processes, simulated_program(), arguments);
}

constexpr const char* kCircle = "--protocol circle --pow-bits 6 --queries 10";
constexpr const char* kSwirl = "--protocol swirl --preset test";

class LaunchedProof : public Launched {
 protected:
  LaunchedProof() { use_example("vm"); }

  static std::string proving(int n_processes, const std::string& device,
                             const std::string& files = "traces -o p") {
    return command(n_processes,
                   fmt::format("prove air.json {} --device {} {}", files, device, kCircle));
  }

  static void expect_end(const Outcome& outcome, int code, const std::string& cause) {
    EXPECT_EQ(outcome.code, code) << outcome.errors;
    EXPECT_EQ(occurrences(outcome.errors, cause), 1U) << outcome.errors;
    EXPECT_FALSE(fs::exists("p"));
  }
};

class EachProtocol : public LaunchedProof, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(, EachProtocol, testing::Values(kCircle, kSwirl),
                         [](const auto& test) { return test.index == 0 ? "Circle" : "Swirl"; });

TEST_P(EachProtocol, ProcessesGiveTheBytesOfOneDevice) {
  const std::string prove = fmt::format("prove air.json traces --device cpu {} -o ", GetParam());
  ASSERT_EQ(gyre(prove + "alone").code, 0);
  for (const int n_processes : {1, 2, 4, 8}) {
    const Outcome outcome = mpirun(command(n_processes, prove + "p --json"));
    ASSERT_EQ(outcome.code, 0) << outcome.errors;
    EXPECT_EQ(outcome.json().find("ranks")->as_unsigned(), n_processes);
    EXPECT_EQ(occurrences(outcome.errors, "using cpu"), 1U);
    EXPECT_TRUE(contents("p") == contents("alone")) << n_processes;
    fs::remove("p");
  }
}

// The example's tables are so short that little of them moves.
TEST_P(EachProtocol, TallTablesGiveTheSameBytesThroughMpiAndNccl) {
  const bool is_circle = std::string_view(GetParam()) == kCircle;
  const std::string bench = fmt::format(
      "bench {} --repeats 1 --compile never --export ",
      is_circle ? "fibonacci --log-rows 11 --pow-bits 6" : "vm --log-rows 11 --preset test");
  ASSERT_EQ(gyre(bench + "alone --device cpu").code, 0);
  for (const int n_processes : {4, 8}) {
    const Outcome outcome = mpirun(command(n_processes, bench + "p --device cpu"));
    ASSERT_EQ(outcome.code, 0) << outcome.errors;
    EXPECT_TRUE(contents("p") == contents("alone")) << n_processes;
    fs::remove("p");
  }
  const Outcome outcome = mpirun(command(2, bench + "p --device gpu"), with_mock_nccl(";"));
  ASSERT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_TRUE(contents("p") == contents("alone"));
  EXPECT_GT(n_nccl_messages(), 0U);
}

TEST_P(EachProtocol, AFalseTraceIsExplainedOnce) {
  // A wrong count leaves just one tuple unbalanced, and the machine's traces give no counts.
  for (const char* name : {"air.json", "traces"}) fs::remove_all(name);
  use_example_with_files();
  std::string uses = contents("traces/gaps.csv");
  uses.insert(uses.find('\n') + 1, "1");
  io::save("traces/gaps.csv", uses);
  const std::string prove = fmt::format("prove air.json traces --device cpu {} -o p", GetParam());
  expect_end(mpirun(command(4, prove)), 1, "has a net count of");
}

TEST_F(LaunchedProof, WrongCallsAreRefusedOnce) {
  expect_end(mpirun(proving(3, "cpu")), 2, "2 and 4");
  expect_end(mpirun(proving(2, "cpu --ranks 4")), 2, "--ranks is 4, but 2 processes");
  expect_end(mpirun(proving(1, "cpu") + " : " + proving(1, "cpu", "traces -o q")), 2,
             "different commands or outputs");
}

TEST_F(LaunchedProof, ProcessesWorkAloneOnlyWhenToldTo) {
  const std::string two = proving(1, "cpu") + " : " + proving(1, "cpu", "traces -o q");
  expect_failure(mpirun(two, "GYRE_MPI=absent.so"), 3, "MPI cannot be loaded");
  ASSERT_EQ(mpirun(two, "GYRE_MPI=off").code, 0);
  EXPECT_TRUE(contents("p") == contents("q"));
}

TEST_F(LaunchedProof, OneRanksFailureEndsAllAndIsNamed) {
  Outcome outcome = mpirun(proving(3, "cpu") + " : " + proving(1, "cpu", "absent -o p"));
  expect_end(outcome, 3, "gyre: rank 3 on ");
  EXPECT_THAT(outcome.errors, HasSubstr("absent"));
  outcome = mpirun(proving(2, "gpu"), with_mock_nccl(";fault=sticky,after=9"));
  expect_end(outcome, 3, "gyre: rank 1 on ");
  EXPECT_THAT(outcome.errors, HasSubstr("sticky error"));
}

TEST_F(LaunchedProof, AKilledRankEndsTheOthers) {
  const Outcome outcome = mpirun(proving(2, "gpu"), with_mock_nccl(";fault=kill,after=9"));
  expect_end(outcome, 128 + SIGKILL, "was ended by its launcher: another rank died");
}

TEST_F(LaunchedProof, AFrozenRankIsGivenUpEvenIfItIsTheFirst) {
  const Outcome outcome =
      mpirun(proving(2, "gpu"), with_mock_nccl("fault=stop,after=9;") + " GYRE_PEER_TIMEOUT=3");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("gyre: rank 0 on .* has been silent for 3 s"));
}

TEST_F(LaunchedProof, ASlowRankIsNotTakenForDead) {
  // The second rank reads its AIR from a pipe that stays empty for longer than the timeout.
  const std::string late = fmt::format(
      R"(-n 1 sh -c "mkfifo late.json; (sleep 5; cat air.json >late.json) & exec '{}' prove late.json )"
      R"(traces -o p --device cpu {}")",
      simulated_program(), kCircle);
  const Outcome outcome = mpirun(proving(1, "cpu") + " : " + late, "GYRE_PEER_TIMEOUT=3");
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
}

}  // namespace
}  // namespace gyre::cli
