#include "tests/support/npy_arrays.hpp"
#include "tests/support/program.hpp"

namespace gyre::cli {
namespace {

constexpr const char* kGpus =
    "name=Alpha,island=1,memory=400000;name=Broken,fault=start;"
    "name=Beta,island=1,memory=400000,speed=2;name=Alone,island=-1,memory=400000";

TEST_F(Cli, DevicesListsEachGpuAndLink) {
  const io::Json report = simulated_gyre(kGpus, "devices --json --measure").json();
  const std::vector<io::Json>& gpus = report.find("gpus")->items;
  ASSERT_EQ(gpus.size(), 4U);
  EXPECT_EQ(gpus[0].find("name")->text, "Alpha");
  EXPECT_EQ(gpus[0].find("free_bytes")->text, "400000");
  EXPECT_EQ(gpus[1].find("error")->text, "the simulator would not start");
  EXPECT_EQ(gpus[2].find("speed")->text, "2.0");
  const std::vector<io::Json>& links = report.find("links")->items;
  ASSERT_EQ(links.size(), 6U);
  EXPECT_EQ(links[0].find("to")->text + links[0].find("kind")->text, "gpu:2nvlink");
  EXPECT_EQ(links[1].find("peer_access")->text, "false");
  EXPECT_GT(std::stod(links[1].find("measured_gb_per_s")->text), 0);
}

TEST_F(Cli, DevicesShowsTheVisibleGpusAsText) {
  const Outcome outcome = simulated_gyre(kGpus, "devices", "CUDA_VISIBLE_DEVICES=2,0");
  EXPECT_THAT(outcome.out, HasSubstr("gpu:0  Beta\n"));
  EXPECT_THAT(outcome.out, HasSubstr("to gpu:1  NVLink, peer access, 450 GB/s; best partner\n"));
  EXPECT_EQ(simulated_gyre(kGpus, "devices --device gpu:0,1").code, 3);
}

TEST_F(Cli, DevicesSaysWhyThereIsNoGpu) {
  // The program that users get knows nothing of the simulator.
  const Outcome outcome = gyre("devices", "GYRE_SIMULATED_GPUS= CUDA_VISIBLE_DEVICES=");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("\nno GPU: "));
  EXPECT_THAT(gyre("devices", "GYRE_SIMULATED_GPUS=").out, Not(HasSubstr("simulator")));
}

TEST_F(Cli, DevicesShowsWhyALinkHasNoPeerAccess) {
  const char* gpus = "memory=400000;memory=400000,corrupts=both";
  EXPECT_THAT(simulated_gyre(gpus, "devices").out,
              HasSubstr("no peer access: a direct copy corrupted a test pattern"));
  const io::Json report = simulated_gyre(gpus, "devices --json").json();
  const std::vector<io::Json>& links = report.find("links")->items;
  EXPECT_EQ(links.at(0).find("peer_access")->text + links.at(1).find("peer_access")->text,
            "falsetrue");
  EXPECT_THAT(links[0].find("error")->text, HasSubstr("IOMMU"));
}

TEST_F(Cli, PeerAccessCanBeSwitchedOff) {
  const std::string bench = "bench fibonacci --log-rows 9 --repeats 1 --pow-bits 2 --compile never";
  // Had the GPUs tried peer access, the note would be of what that gave.
  const Outcome outcome = simulated_gyre(
      "corrupts=both;corrupts=both", bench + " --ranks 2 --start-in host", "GYRE_PEER_ACCESS=off");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("through host memory from gpu:0 to gpu:1 and from gpu:1 to "
                                        "gpu:0: GYRE_PEER_ACCESS is off"));
  expect_refusal(simulated_gyre(";", bench, "GYRE_PEER_ACCESS=0"),
                 "GYRE_PEER_ACCESS is '0', but must be on or off");
}

TEST_F(Cli, AFailedCompilationIsShownAndTheProofIsStillMade) {
  io::save("air.json", R"json({"gyre_air": 1, "tables": [
    {"name": "t", "columns": ["a"], "constraints": ["a * (a - 1)"]}]})json");
  std::string trace = "a\n";
  for (int row = 0; row < 1 << 14; ++row) trace += "1\n";
  io::save("t.csv", trace);
  const auto prove_with = [](const std::string& flags) {
    return simulated_gyre(
        "compile_error=no such type",
        "prove air.json . -o p --protocol circle --pow-bits 2 --queries 2 " + flags,
        "XDG_CACHE_HOME=\"$PWD\"");
  };
  EXPECT_THAT(prove_with("").errors, HasSubstr("a background process compiles"));
  shell("timeout 60 sh -c 'until [ -e gyre/kernels/failure ]; do sleep 0.05; done'");
  const Outcome outcome = prove_with("");
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr("failed to compile, which is slower: no such type\n"));
  EXPECT_EQ(prove_with("--compile first").code, 3);
  shell("timeout 60 sh -c 'until [ -e gyre/kernels/failure ]; do sleep 0.05; done'");
}

// Only unpacking gives this AIR a `witness` stage.
TEST_F(Cli, ALargeTraceOfFlagsIsPackedForAGpuAndGivesTheSameProof) {
  constexpr size_t kRows = 1 << 15;
  constexpr size_t kColumns = 512;
  std::string names = R"("a")";
  for (size_t i = 1; i < kColumns; ++i) names += fmt::format(R"(, "c{}")", i);
  io::save("air.json", R"json({"gyre_air": 1, "secret": false, "tables": [
    {"name": "t", "constraints": ["a * (a - 1)"], "columns": [)json" +
                           names + "]}]}");
  std::string file = io::npy_start("'|u1'", fmt::format("({}, {})", kRows, kColumns));
  for (size_t i = 0; i < kRows * kColumns; ++i) file += static_cast<char>(i % 7 % 2);
  io::save("t.npy", file);
  const std::string command = "prove air.json . --pow-bits 2 --queries 2 --json -o ";
  const Outcome packed = simulated_gyre("", command + "packed --compile never");
  ASSERT_EQ(packed.code, 0) << packed.errors;
  EXPECT_THAT(packed.out, HasSubstr(R"("name":"witness")"));
  EXPECT_THAT(gyre(command + "plain --device cpu").out,
              AllOf(HasSubstr("stages"), Not(HasSubstr(R"("name":"witness")"))));
  EXPECT_TRUE(contents("packed") == contents("plain"));
}

TEST_F(Cli, BenchGivesOneProofWhereverTheTracesStart) {
  const std::string bench = "bench fibonacci --log-rows 4 --repeats 1 --pow-bits 2 --compile never";
  ASSERT_EQ(gyre(bench + " --device cpu --export cpu").code, 0);
  ASSERT_EQ(simulated_gyre("", bench + " --start-in pinned --export pinned").code, 0);
  EXPECT_TRUE(contents("pinned") == contents("cpu"));
  expect_refusal(gyre(bench + " --start-in disk"), "--start-in takes device, host or pinned");
}

TEST_F(Cli, RanksOnUnequalGpusWithAndWithoutPeersGiveTheBytesOfOneDevice) {
  const std::string gpus = "island=1;island=1,speed=2;island=-1;island=-1,memory=900000000";
  for (const char* workload : {"fibonacci --pow-bits 6", "vm --preset test"}) {
    const std::string bench =
        fmt::format("bench {} --log-rows 11 --repeats 1 --compile never", workload);
    ASSERT_EQ(gyre(bench + " --device cpu --export one").code, 0);
    const Outcome outcome =
        simulated_gyre(gpus, bench + " --ranks 4 --start-in pinned --export four");
    ASSERT_EQ(outcome.code, 0) << outcome.errors;
    EXPECT_THAT(outcome.errors, HasSubstr("using gpu:0,1,2,3"));
    EXPECT_TRUE(contents("four") == contents("one")) << workload;
  }
}

// A proof's bytes, and the GPUs that make it, under the variables that a user's shell may set.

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
  expect_failure(prove_with("", "gpu"), 3, "GPU");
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
