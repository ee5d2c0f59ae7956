
#include "gyre/gyre.hpp"
#include "gyre/runtime/devices/devices.hpp"
#include "tests/simulator/machine.hpp"
#include "tests/support/assertions.hpp"

namespace gyre {
namespace {

using simulator::SimulatedGpus;

// Two pairs on NVLink, and between them a fast GPU without peers.
constexpr std::string_view kIslands =
    "island=1;island=2,speed=2;island=-1,speed=3;island=1;island=2,speed=2";

std::vector<std::string> names_of_ranks(std::string_view choice, uint32_t n_ranks) {
  std::vector<std::string> names;
  for (const runtime::OpenedDevice& device : runtime::open_devices(choice, {.n_ranks = n_ranks})) {
    names.push_back(device.ops->name());
  }
  return names;
}

std::string device_error(std::string_view choice) {
  return message_of(ErrorCode::kDevice, [&] { Device::open(choice); });
}

TEST(Topology, KnowsEachGpusBestPartner) {
  const SimulatedGpus gpus(kIslands);
  const Topology topology = survey_gpus();
  EXPECT_EQ(topology.links.size(), 20U);
  EXPECT_EQ(topology.best_partner(0), 3);
  EXPECT_EQ(topology.best_partner(4), 1);
  EXPECT_EQ(topology.link(1, 4).kind, GpuLink::Kind::kNvLink);
  EXPECT_FALSE(topology.link(0, 1).has_peer_access);
  EXPECT_EQ(topology.slowest_gb_per_s(std::array{1, 1, 4}), 450);
  EXPECT_EQ(topology.slowest_gb_per_s(std::array{1, 4, 0}), 32);
  EXPECT_EQ(topology.slowest_gb_per_s(std::array{1, 1}), std::nullopt);
  EXPECT_EQ(survey_gpus("gpu:2").best_partner(2), std::nullopt);
  EXPECT_EQ(input_error([&] { topology.gpu(5); }), "gpu:5 is not in the topology");
}

TEST(Topology, AMeasuredRateOutweighsTheNominalOne) {
  const SimulatedGpus gpus(
      "island=1,memory=400000;island=1,memory=400000;island=-1,memory=400000,copy_ms=400");
  Topology topology = survey_gpus("gpu", Survey::kMeasure);
  // No simulated copy of that GPU's is faster than 1 MB in 400 ms.
  EXPECT_LT(topology.link(0, 2).measured_gb_per_s.value_or(1), 0.0025);
  EXPECT_LT(topology.gpu(2).measured_host_gb_per_s.value_or(1), 0.0025);
  EXPECT_GT(topology.link(0, 1).measured_gb_per_s, 0);
  EXPECT_GT(topology.gpu(0).measured_cells_per_s, 0);
  for (GpuLink& link : topology.links) link.measured_gb_per_s = link.from + link.to == 2 ? 9 : 8;
  EXPECT_EQ(topology.best_partner(0), 2);
  EXPECT_EQ(topology.slowest_gb_per_s(std::array{0, 2}), 9);
}

TEST(Ranks, GoToTheBestConnectedGpusAndThenToTheFastest) {
  const SimulatedGpus gpus(kIslands);
  EXPECT_THAT(names_of_ranks("auto", 1), ElementsAre("gpu:2"));
  EXPECT_THAT(names_of_ranks("gpu", 2), ElementsAre("gpu:1", "gpu:4"));
  EXPECT_THAT(names_of_ranks("gpu:0,2,3", 4), ElementsAre("gpu:0", "gpu:0", "gpu:3", "gpu:3"));
  EXPECT_THAT(names_of_ranks("gpu:3", 2), ElementsAre("gpu:3", "gpu:3"));
  EXPECT_THAT(names_of_ranks("cpu", 2), ElementsAre("cpu", "cpu"));
  EXPECT_THAT(Device::open("gpu:0,1").notes(), Contains("gpu:0 is named, but is idle with 1 rank"));
}

TEST(Ranks, LeaveOutAGpuThatFailsToStartUnlessItIsNamed) {
  const SimulatedGpus gpus("fault=start,speed=2;;");
  const Device device = Device::open("gpu");
  EXPECT_EQ(device.name(), "gpu:1");
  EXPECT_EQ(device.notes().front(), "gpu:0 is left out: the simulator would not start");
  EXPECT_THAT(names_of_ranks("auto", 2), ElementsAre("gpu:1", "gpu:2"));
  EXPECT_EQ(device_error("gpu:0"), "cannot use gpu:0: the simulator would not start");
  EXPECT_EQ(device_error("gpu:1,0"), "cannot use gpu:1,0: GPU 0: the simulator would not start");
  EXPECT_EQ(device_error("gpu:1,3"), "cannot use gpu:1,3: there is no GPU 3: 3 are visible");
  EXPECT_THAT(survey_gpus("gpu", Survey::kStart).usable(), ElementsAre(1, 2));
}

TEST(Ranks, FallBackToTheCpuOnlyUnderAuto) {
  const SimulatedGpus gpus("fault=start;fault=start");
  const Device device = Device::open("auto");
  EXPECT_EQ(device.name(), "cpu");
  EXPECT_THAT(device.notes(), ElementsAre(HasSubstr("none of the 2 GPUs starts")));
  EXPECT_THAT(device_error("gpu"), HasSubstr("none of the 2 GPUs starts"));
}

TEST(Choice, RefusesWhatIsNoListOfGpus) {
  for (const char* choice : {"", "gpu:", "gpu:0,", "gpu:,0", "gpu:0,,1", "gpu:-1", "gpu:0 ,1",
                             "gpu:0,cpu", "gpu:99999999999", "gpus"}) {
    EXPECT_REFUSED(survey_gpus(choice), "there is no device");
  }
  EXPECT_EQ(input_error([] { Device::open("gpu:1,0,1"); }),
            "the device 'gpu:1,0,1' names GPU 1 twice");
}

}  // namespace
}  // namespace gyre
