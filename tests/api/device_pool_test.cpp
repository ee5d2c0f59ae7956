
#include <atomic>
#include <latch>
#include <numeric>
#include <thread>

#include "gyre/gyre.hpp"
#include "tests/simulator/machine.hpp"
#include "tests/support/assertions.hpp"

namespace gyre {
namespace {

using simulator::SimulatedGpus;
using namespace std::chrono_literals;

std::string name_of(const Device& device) { return device.name(); }

TEST(DevicePool, HasEachChosenGpuThatStarts) {
  const SimulatedGpus gpus(";fault=start;");
  const DevicePool pool = DevicePool::open();
  EXPECT_THAT(pool.names(), ElementsAre("gpu:0", "gpu:2"));
  EXPECT_EQ(pool.notes().front(), "gpu:1 is left out: the simulator would not start");
  EXPECT_EQ(pool.run_on(1, name_of), "gpu:2");
  EXPECT_THAT(DevicePool::open("gpu:2,0").run_on_all(name_of), ElementsAre("gpu:2", "gpu:0"));
  EXPECT_THAT(DevicePool::open("cpu").run_on_all(name_of), ElementsAre("cpu"));
  EXPECT_THROW(DevicePool::open("gpu:0,1"), Error);
  EXPECT_EQ(input_error([&] { pool.run_on(2, name_of); }),
            "there is no device 2 in a pool of 2 devices");
}

TEST(DevicePool, ProvesOnAllItsGpusAtOnce) {
  const SimulatedGpus gpus("island=-1;island=-1");
  const Proof expected = Proof::load("tests/vectors/lookups/proof.gyre");
  const Air air = Air::load("tests/vectors/lookups/air.json");
  const Traces traces = load_traces(air, "tests/vectors/lookups/traces");
  std::latch both_run(2);
  const DevicePool pool = DevicePool::open("gpu");
  const std::vector<Proof> proofs = pool.run_on_all([&](const Device& device) {
    both_run.arrive_and_wait();
    return Prover(device, air)
        .prove(traces, {.circle = expected.statement().circle, .reveal = true})
        .proof;
  });
  for (const int gpu : {0, 1}) {
    EXPECT_TRUE(proofs[gpu].bytes() == expected.bytes());
    EXPECT_GT(gpus.machine().n_launches(gpu), 0U);
  }
  pool.trim_memory();
  EXPECT_EQ(survey_gpus().gpu(1).free_bytes, survey_gpus().gpu(1).total_bytes);
}

TEST(DevicePool, KeepsTheItemsOrderAndLendsADeviceToOneCallerAtATime) {
  const SimulatedGpus gpus(";;");
  const DevicePool pool = DevicePool::open();
  std::vector<int> items(30);
  std::iota(items.begin(), items.end(), 0);
  std::array<std::atomic<int>, 3> n_users{};
  const auto map_items = [&] {
    const std::vector<int> results = pool.map(items, [&](const Device& device, int item) {
      std::atomic<int>& users = n_users.at(device.name().back() - '0');
      EXPECT_EQ(++users, 1);
      std::this_thread::sleep_for(item % 3 * 1ms);
      --users;
      return item;
    });
    EXPECT_EQ(results, items);
  };
  const std::jthread other(map_items);
  map_items();
}

TEST(DevicePool, StopsAtAFailureThrowsTheEarliestAndStaysUsable) {
  const SimulatedGpus gpus(";");
  const DevicePool pool = DevicePool::open();
  std::latch both_run(2);
  std::atomic<int> n_calls = 0;
  const auto failing = [&](const Device& /*device*/, int item) {
    if (++n_calls <= 2) both_run.arrive_and_wait();
    if (item == 0) std::this_thread::sleep_for(20ms);
    throw Error(ErrorCode::kInvalidInput, std::to_string(item));
  };
  EXPECT_EQ(input_error([&] { pool.map(std::array{0, 1, 2, 3}, failing); }), "0");
  EXPECT_EQ(n_calls, 2);
  const auto nested = [&](const Device& /*device*/) { pool.run_on(0, name_of); };
  EXPECT_EQ(input_error([&] { pool.run_on_all(nested); }), "a pool's work may not call that pool");
  EXPECT_EQ(pool.run_on(0, name_of), "gpu:0");
}

}  // namespace
}  // namespace gyre
