#include <nlohmann/json.hpp>

#include <cstdlib>

#include "gyre/cli/exit_guard.hpp"
#include "tests/processes/launcher.hpp"

namespace gyre::cli {
namespace {

using nlohmann::json;

constexpr const char* kJob = " air.json traces --device cpu --pow-bits 4 --queries 92 --json";

// A trace that is long enough for threads, beside a table with no file that sets the memory.
void write_job(uint32_t log_rows) {
  io::write_file("air.json", fmt::format(R"json({{"gyre_air": 1, "tables": [
      {{"name": "t", "columns": ["n"], "constraints": ["(1 - last) * (next(n) - n - 1)"]}},
      {{"name": "tall", "columns": [], "rows": {}}}]}})json",
                                         size_t{1} << log_rows));
  std::string rows = "n\n";
  for (size_t row = 0; row < 8192; ++row) rows += fmt::format("{}\n", row);
  io::save("traces/t.csv", rows);
}

json plan_under(const std::string& limits, const std::string& flags = "") {
  return json::parse(gyre(fmt::format("plan{} {}", kJob, flags), limits).out);
}

class HostLimits : public Cli {
 protected:
  void SetUp() override {
    if (kIsSanitized) GTEST_SKIP() << "a sanitizer maps more memory than any limit allows";
  }
};

TEST_F(HostLimits, UnderAUlimitAProofTakesALowerTier) {
  write_job(16);
  for (const char resource : {'v', 'd'}) {
    const auto limit_of = [&](size_t bytes) {
      return fmt::format("ulimit -{} {}; OMP_NUM_THREADS=1", resource, bytes >> 10);
    };
    constexpr size_t kAmpleBytes = size_t{200} << 20;
    const json ample = plan_under(limit_of(kAmpleBytes));
    const size_t peak_bytes = ample["peak_bytes"];
    const size_t overhead_bytes = kAmpleBytes - ample["free_bytes"].get<size_t>();
    const std::string limit = limit_of(overhead_bytes + peak_bytes / 2);
    const json plan = plan_under(limit);
    EXPECT_EQ(plan["tier"], "recomputed");
    const Outcome outcome = gyre(fmt::format("prove{} -o p", kJob), limit);
    ASSERT_EQ(outcome.code, 0) << limit << outcome.errors;
    EXPECT_EQ(json::parse(outcome.out)["tier"], plan["tier"]);
    EXPECT_LT(json::parse(outcome.out)["peak_bytes"], peak_bytes);
  }
}

TEST_F(HostLimits, PlanAndProveBothRefuseWhatNoTierFits) {
  write_job(24);
  const std::string limit = "ulimit -v 200000;";
  EXPECT_EQ(plan_under(limit)["fits"], false);
  expect_failure(gyre(fmt::format("prove{} -o p", kJob), limit), 3, "out of memory: this job");
}

TEST_F(HostLimits, RanksDivideTheMemoryWhateverTheirBudgets) {
  write_job(10);
  const size_t free_bytes =
      plan_under("ulimit -d 1048576;", "--ranks 4 --memory 1GiB")["free_bytes"];
  EXPECT_LT(free_bytes, 256 << 20);
  EXPECT_GT(free_bytes, 128 << 20);
}

TEST_F(HostLimits, WhereNoThreadCanStartTheVerdictsStayTheSame) {
  write_job(10);
  // Threads have stacks as large as `ulimit -s`.
  for (const char* limits :
       {"ulimit -s 2000000; ulimit -v 1000000; OMP_NUM_THREADS=8",
        "ulimit -v 500000; OMP_NUM_THREADS=128", "OMP_STACKSIZE=1000000G OMP_NUM_THREADS=8"}) {
    SCOPED_TRACE(limits);
    EXPECT_EQ(gyre(fmt::format("prove{} -o p", kJob), limits).code, 0);
    EXPECT_EQ(gyre("verify air.json p --min-security 0", limits).code, 0);
    EXPECT_EQ(gyre("check air.json traces", limits).code, 0);
  }
}

TEST_F(HostLimits, WorkThatNeedsAThreadOfItsOwnFailsWithCode3) {
  write_job(10);
  io::write_file("jobs", R"({"air": "air.json", "traces": "traces", "out": "p"})");
  for (const std::string& command :
       {fmt::format("prove{} -o p --ranks 2", kJob), std::string("batch jobs --device cpu")}) {
    const Outcome outcome = gyre(command, "ulimit -s 2000000; ulimit -v 1000000;");
    EXPECT_EQ(outcome.code, 3) << command;
    EXPECT_THAT(outcome.errors, testing::ContainsRegex("refused to start a|cannot start a rank"));
  }
}

class LaunchedExit : public Launched {};

// Open MPI ends the process itself, with code 1. A launcher such as srun passes the code on.
TEST_F(LaunchedExit, AnMpiThatCannotStartIsNoVerdict) {
  write_job(10);
  const Outcome outcome = gyre(fmt::format("prove{} -o p", kJob),
                               "TMPDIR=\"$PWD\" OMPI_COMM_WORLD_SIZE=2 OMPI_MCA_pml=absent");
  EXPECT_EQ(outcome.out, "");  // An error that Gyre had caught would be here, as JSON.
  EXPECT_EQ(outcome.code, 3) << outcome.errors;
}

// As a `main` that returns the guarded program's code.
void run_as_main(const std::function<int()>& program) {
  std::exit(with_exit_guard(program, [](int code) { std::_Exit(code); }));
}

TEST(ExitGuardDeathTest, OnlyTheProgramItselfCanExitWithCode1) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_as_main([] { return 1; }), testing::ExitedWithCode(1), "");
  EXPECT_EXIT(run_as_main([]() -> int { std::exit(1); }), testing::ExitedWithCode(3),
              "a library ended the process");
}

}  // namespace
}  // namespace gyre::cli
