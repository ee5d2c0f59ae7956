// GPUs that are not what they claim, or lack what most have.

#include "tests/ranks/jobs.hpp"
#include "tests/simulator/machine.hpp"

namespace gyre::test {
namespace {

using simulator::SimulatedGpus;

constexpr DeviceOptions kTwoRanks{.compilation = Compilation::kNever, .n_ranks = 2};

struct Corruption {
  const char* kind;
  const char* finding;
};

std::ostream& operator<<(std::ostream& out, const Corruption& corruption) {
  return out << corruption.kind;
}

class FaultyPeerAccess : public testing::TestWithParam<Corruption> {
 protected:
  static std::string note() {
    return fmt::format("data passes through host memory from gpu:0 to gpu:1: {}",
                       GetParam().finding);
  }

 private:
  SimulatedGpus gpus_{fmt::format(";corrupts={}", GetParam().kind)};
};

GYRE_INSTANTIATE(FaultyPeerAccess,
                 testing::Values(Corruption{"copies", "a direct copy corrupted"},
                                 Corruption{"kernels", "a kernel misread"},
                                 Corruption{"writes", "a kernel's test writes were lost"}));

TEST_P(FaultyPeerAccess, RanksRelayTheirDataAndSaySo) {
  const Job job = wide_job(Protocol::kCircle, 7, 4, 1, 2);
  const Device device = eager_device("gpu", kTwoRanks);
  EXPECT_THAT(device.notes(), ElementsAre(StartsWith(note())));
  const auto [proof, report] = job.prove_on(device);
  EXPECT_GT(report.sent_bytes.at("main extension"), 0U);
  EXPECT_TRUE(proof.bytes() == job.bytes_on(Device::open("cpu")));
}

TEST_P(FaultyPeerAccess, BuffersAreRelayedAndTheReceiverSaysSoOnce) {
  const Device first = Device::open("gpu:0", {.compilation = Compilation::kNever});
  const Device second = Device::open("gpu:1", {.compilation = Compilation::kNever});
  const std::vector<uint32_t> words = counting(100);
  const DeviceBuffer from(first, words);
  const DeviceBuffer to(second, words.size());
  copy(from, to);
  copy(to, from);
  copy(from, to);
  EXPECT_EQ(to.download(), words);
  EXPECT_THAT(second.notes(), ElementsAre(StartsWith(note())));
  EXPECT_THAT(first.notes(), IsEmpty());
}

TEST_P(FaultyPeerAccess, ASurveyShowsWhichLinkItIs) {
  const Topology topology = survey_gpus("gpu", Survey::kStart);
  EXPECT_FALSE(topology.link(0, 1).has_peer_access);
  EXPECT_THAT(topology.link(0, 1).fault, StartsWith(GetParam().finding));
  EXPECT_TRUE(topology.link(1, 0).has_peer_access);
}

TEST(PeerAccess, ThatWorksNeedsNoNoteAndNoneOfTheBudget) {
  const SimulatedGpus gpus(";");
  DeviceOptions options = kTwoRanks;
  options.memory_bytes = 1;
  EXPECT_THAT(Device::open("gpu", options).notes(), IsEmpty());
}

TEST(IntegratedGpu, MayUseWhatThePageCacheHolds) {
  const Job job = wide_job(Protocol::kCircle, 7, 4);
  const SimulatedGpus gpus("memory=300000000,page_cache=299999000");
  const Device device = Device::open("gpu");
  const Forecast plan = job.forecast_on(device);
  // All of it, less 256 MiB and a thirty-second for the driver.
  EXPECT_EQ(plan.free_bytes, 22'189'544U);
  EXPECT_EQ(job.prove_on(device).report.tier, MemoryTier::kResident);
  EXPECT_EQ(survey_gpus().gpu(0).free_bytes, 300'000'000U);
}

TEST(GpuWithoutMemoryPools, SaysSo) {
  const SimulatedGpus gpus("has_memory_pools=0");
  EXPECT_THAT(Device::open("gpu").notes(), Contains(HasSubstr("allocated without a pool")));
}

}  // namespace
}  // namespace gyre::test
