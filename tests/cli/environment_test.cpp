// A proof's bytes, and the GPUs that make it, under the variables that a user's shell may set.

#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

using testing::HasSubstr;

constexpr const char* kProve = "prove air.json traces --compile never --pow-bits 8 --queries 88";

TEST_F(Cli, TwentyProcessesWithAnyThreadsAndRanksFindTheSameNonces) {
  use_example("fibonacci");
  for (const std::string& prove :
       {std::string(kProve), std::string("prove air.json traces --protocol swirl --preset test")}) {
    ASSERT_EQ(gyre(prove + " -o expected --device cpu").code, 0);
    for (int i = 0; i < 10; ++i) {
      const std::string flags = fmt::format(" -o p --device cpu --ranks {}", 1 << i % 3);
      const Outcome outcome = gyre(prove + flags, fmt::format("OMP_NUM_THREADS={}", 1 + i));
      ASSERT_EQ(outcome.code, 0) << outcome.errors;
      EXPECT_TRUE(contents("p") == contents("expected")) << prove << flags;
    }
  }
}

// A launch on the first GPU would end the process.
TEST_F(Cli, OnlyTheVisibleSimulatedGpusAreUsedAndNamed) {
  use_example("fibonacci");
  const auto prove_with = [](const std::string& visible, const std::string& device) {
    return simulated_gyre("name=Alpha,fault=kill;name=Beta",
                          fmt::format("{} -o p --device {}", kProve, device),
                          "CUDA_VISIBLE_DEVICES=" + visible);
  };
  ASSERT_EQ(gyre(fmt::format("{} -o expected --device cpu", kProve)).code, 0);
  for (const char* visible : {"1", "1,0", "GPU-00000000-0000-0000-0000-000000000001"}) {
    const Outcome outcome = prove_with(visible, "gpu:0");
    ASSERT_EQ(outcome.code, 0) << outcome.errors;
    EXPECT_THAT(outcome.errors, HasSubstr("Beta"));
    EXPECT_TRUE(contents("p") == contents("expected")) << visible;
  }
  EXPECT_NE(prove_with("1,0", "gpu:1").code, 0);
  const Outcome none = prove_with("", "gpu");
  EXPECT_EQ(none.code, 3);
  EXPECT_THAT(none.errors, HasSubstr("GPU"));
}

TEST_F(Cli, TwoProcessesOnSimulatedGpusDoNotCollide) {
  use_example("fibonacci");
  ASSERT_EQ(gyre(fmt::format("{} -o expected --device cpu", kProve)).code, 0);
  const std::string prove = fmt::format(
      "env -u CUDA_VISIBLE_DEVICES GYRE_SIMULATED_GPUS='launch_ms=2;launch_ms=2' '{}' {} --device "
      "gpu --ranks 2",
      simulated_program(), kProve);
  const Outcome outcome = shell(fmt::format("{{ {0} -o a & {0} -o b && wait $!; }}", prove));
  ASSERT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_TRUE(contents("a") == contents("expected"));
  EXPECT_TRUE(contents("b") == contents("expected"));
}

}  // namespace
}  // namespace gyre::cli
