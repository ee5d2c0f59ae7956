#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

using nlohmann::json;

json json_of(const Outcome& outcome) { return json::parse(outcome.out); }

// Tall enough for every tier.
class Planning : public Cli {
 protected:
  void SetUp() override {
    io::write_file(
        "air.json",
        R"json({"gyre_air": 1, "secret": false, "tables": [{"name": "t", "columns": ["a", "b"],
                                       "constraints": ["a + next(a) - 1"]}]})json");
    std::string rows = "a,b\n";
    for (size_t row = 0; row < 1 << 14; ++row) rows += fmt::format("{},{}\n", row % 2, row);
    io::save("traces/t.csv", rows);
  }

  static Outcome run(const std::string& command, const std::string& flags) {
    return gyre(fmt::format("{} air.json traces --device cpu {}", command, flags),
                "OMP_NUM_THREADS=6");
  }
};

TEST_F(Planning, ThePlansFiguresAreThoseOfTheProof) {
  for (const std::string flags :
       {"--json --pow-bits 4 --ranks 2", "--json --protocol swirl --preset test"}) {
    const json plan = json_of(run("plan", flags));
    EXPECT_EQ(json_of(run("prove", flags + " -o whole"))["peak_bytes"], plan["peak_bytes"]);
    EXPECT_GT(plan["splits"][2]["speed_up"], 1);

    const size_t least = plan["least_bytes"];
    const json lean = json_of(run("prove", fmt::format("{} -o lean --memory {}", flags, least)));
    EXPECT_EQ(lean["peak_bytes"], least);
    EXPECT_NE(lean["tier"], "resident");
    EXPECT_TRUE(contents("lean") == contents("whole"));

    const std::string too_little = fmt::format("{} --memory {}", flags, least - 1);
    EXPECT_EQ(json_of(run("plan", too_little))["fits"], false);
    expect_failure(run("prove", too_little + " -o none"), 3,
                   fmt::format("needs at least {} bytes", least));
    EXPECT_FALSE(fs::exists("none"));
  }
}

TEST_F(Planning, AFolderThatCannotTakeTheSpillIsNamed) {
  const size_t least = json_of(run("plan", "--json"))["least_bytes"];
  const Outcome outcome =
      gyre(fmt::format("prove air.json traces -o p --device cpu --memory {}", least),
           "OMP_NUM_THREADS=6 TMPDIR=absent");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("cannot spill"), HasSubstr("absent")));
}

TEST_F(Planning, AutoSplitsAProofThatOneGpuCannotHold) {
  const std::string job = "air.json traces --json --pow-bits 4";
  const size_t half = json_of(simulated_gyre(";", "plan " + job))["splits"][1]["peak_bytes"];
  const json result =
      json_of(simulated_gyre(fmt::format("memory={0};memory={0}", half), "prove -o p " + job));
  EXPECT_EQ(result["device"], "gpu:0,1");
  EXPECT_EQ(result["ranks"], 2);
}

TEST_F(Planning, AWorkerOfABatchTakesRanksAndABudget) {
  const std::string flags = "--pow-bits 4 --ranks 2";
  const size_t least = json_of(run("plan", flags + " --json"))["least_bytes"];
  io::write_file("jobs", R"({"air": "air.json", "traces": "traces", "out": "batched"})");
  const Outcome batch = gyre(fmt::format("batch jobs --device cpu {} --memory {}", flags, least),
                             "OMP_NUM_THREADS=6");
  EXPECT_EQ(batch.code, 0);
  EXPECT_THAT(batch.errors, HasSubstr("1 proved"));
  EXPECT_EQ(run("prove", "--pow-bits 4 -o alone").code, 0);
  EXPECT_TRUE(contents("batched") == contents("alone"));
}

}  // namespace
}  // namespace gyre::cli
