#include "gyre/jobs/placement.hpp"

#include "tests/support/assertions.hpp"

namespace gyre::jobs {
namespace {

std::vector<std::string> placed(size_t n_gpus, PlacementOptions options) {
  std::vector<WorkerTraits> gpus;
  while (gpus.size() < n_gpus) gpus.push_back({fmt::format("gpu:{}", gpus.size()), 2, 80});
  options.n_cores = 16;
  std::vector<std::string> specs;
  for (const auto& [traits, n_lanes, n_threads, host_bytes] : place_workers(gpus, options)) {
    specs.push_back(fmt::format("{} speed {:.0f} bytes {} lanes {} threads {}", traits.device,
                                traits.speed, traits.free_bytes, n_lanes, n_threads));
  }
  return specs;
}

TEST(Placement, EachGpuHasAWorkerAndMoreWorkersShare) {
  EXPECT_THAT(placed(1, {}), ElementsAre("gpu:0 speed 2 bytes 80 lanes 4 threads 12"));
  EXPECT_THAT(placed(2, {.n_workers = 3, .n_lanes = 1}),
              ElementsAre("gpu:0 speed 1 bytes 40 lanes 1 threads 5",
                          "gpu:1 speed 2 bytes 80 lanes 1 threads 5",
                          "gpu:0 speed 1 bytes 40 lanes 1 threads 5"));
}

TEST(Placement, RanksTakeGroupsOfGpus) {
  EXPECT_THAT(placed(5, {.n_ranks = 2}),
              ElementsAre("gpu:0,1 speed 4 bytes 160 lanes 1 threads 8",
                          "gpu:2,3 speed 4 bytes 160 lanes 1 threads 8"));
  EXPECT_THAT(placed(1, {.n_ranks = 4, .budget_bytes = 10}),
              ElementsAre("gpu:0 speed 2 bytes 40 lanes 1 threads 16"));
}

TEST(Placement, TheProcessesOfAHostShareItsGpus) {
  EXPECT_THAT(placed(3, {.share = {1, 2}}),
              ElementsAre("gpu:1 speed 2 bytes 80 lanes 4 threads 12"));
  EXPECT_THAT(placed(1, {.share = {1, 2}}),
              ElementsAre("gpu:0 speed 1 bytes 40 lanes 4 threads 12"));
}

TEST(Placement, TheWorkersOfAllProcessesDivideTheHostsMemory) {
  const PlacementOptions options{.n_workers = 2, .share = {0, 3}, .host_bytes = 600};
  EXPECT_EQ(place_workers({{"cpu"}}, options).at(1).most_host_bytes, 100);
  EXPECT_EQ(place_workers({{"cpu"}}, {.host_bytes = 600}).at(0).most_host_bytes, SIZE_MAX);
}

TEST(Placement, AKindOfJobCanLimitAWorkersSlots) {
  DeviceSelection selection("cpu", {}, {});
  ASSERT_GT(selection.specs().at(0).traits.n_slots, 1U);
  selection.fit_slots({.most_at_once = 1});
  EXPECT_EQ(selection.specs().at(0).traits.n_slots, 1U);
}

TEST(Placement, ImpossibleOptionsAreRefused) {
  EXPECT_THROW(placed(0, {}), Error);
  EXPECT_THROW(placed(1, {.n_workers = 0}), Error);
  EXPECT_THROW(placed(1, {.n_workers = 65}), Error);
  EXPECT_THROW(placed(1, {.n_lanes = 9}), Error);
  EXPECT_THROW(placed(1, {.n_lanes = 2, .budget_bytes = 10}), Error);
}

}  // namespace
}  // namespace gyre::jobs
