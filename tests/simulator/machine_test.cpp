#include "tests/simulator/machine.hpp"

#include <csignal>
#include <thread>

#include "gyre/gpu/ops/queue.hpp"
#include "gyre/kernels/transfers.hpp"
#include "tests/support/assertions.hpp"

namespace gyre::simulator {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

struct Card {
  Card(const SimulatedGpus& gpus, int ordinal) : driver(gpus.machine().open_driver(ordinal)) {}

  void clear(uint32_t* word) { queue.launch_threads(kernels::kClear, 1, {word, 1}); }
  uint32_t read(const uint32_t* word) { return queue.receive(word, 1)[0]; }

  std::unique_ptr<gpu::Driver> driver;
  gpu::DevicePool pool{*driver, SIZE_MAX};
  gpu::Queue queue{*driver, pool};
};

// Returns what GPU 0 reads of a word that GPU 1 set to 7.
uint32_t use_a_peer(std::string_view specs, bool reaches, bool clears) {
  const SimulatedGpus gpus(specs);
  Card user(gpus, 0);
  Card owner(gpus, 1);
  const Buffer<uint32_t> word = owner.queue.send(std::array{7U});
  owner.queue.wait();
  if (reaches) user.driver->reach(*owner.driver);
  if (clears) {
    user.clear(word.data());
    user.queue.wait();
  }
  return user.read(word.data());
}

TEST(MachineDeathTest, RefusesAnotherGpusMemoryUntilItIsReached) {
  EXPECT_EQ(use_a_peer(";", true, false), 7U);
  EXPECT_EQ(use_a_peer(";", true, true), 0U);
  EXPECT_DEATH(use_a_peer(";", false, false), "that this GPU has reached");
  EXPECT_DEATH(use_a_peer("island=1;island=2", true, false), "that this GPU has reached");
  EXPECT_EXIT(use_a_peer(";", false, true), testing::KilledBySignal(SIGSEGV), "");
}

TEST(Machine, DriversOfOneGpuShareItsMemory) {
  const SimulatedGpus gpus("memory=1000;");
  Card first(gpus, 0);
  Card second(gpus, 0);
  const Buffer<char> kept(first.pool, 600);
  EXPECT_TRUE(second.driver->is_device_memory(kept.data()));
  EXPECT_FALSE(Card(gpus, 1).driver->is_device_memory(kept.data()));
  EXPECT_EQ(gpus.machine().describe(0).free_bytes, 400U);
  EXPECT_THROW(const Buffer<char> too_large(second.pool, 401), Error);
}

TEST(Machine, AStickyErrorFailsEveryLaterCallOfThatGpuAlone) {
  const SimulatedGpus gpus("fault=sticky,after=1;fault=error");
  Card stuck(gpus, 0);
  const Buffer<uint32_t> word(stuck.pool, 1);
  stuck.clear(word.data());
  EXPECT_TRUE(error_of([&] { stuck.clear(word.data()); }).is_fatal());
  EXPECT_TRUE(error_of([&] { stuck.queue.wait(); }).is_fatal());
  EXPECT_TRUE(error_of([&] { const Card again(gpus, 0); }).is_fatal());

  Card other(gpus, 1);
  const Buffer<uint32_t> other_word(other.pool, 1);
  EXPECT_FALSE(error_of([&] { other.clear(other_word.data()); }).is_fatal());
  other.clear(other_word.data());
  EXPECT_EQ(other.read(other_word.data()), 0U);
}

TEST(Machine, SlowedGpusWorkSideBySide) {
  const SimulatedGpus gpus("launch_ms=4000,speed=8;copy_ms=2500000");
  const auto time_on = [&](int ordinal) {
    Card card(gpus, ordinal);
    const Clock::time_point start = Clock::now();
    const Buffer<uint32_t> word(card.pool, 1);
    card.clear(word.data());
    card.read(word.data());
    return Clock::now() - start;
  };
  const std::jthread slow([&] { EXPECT_GE(time_on(0), 500ms); });
  std::this_thread::sleep_for(20ms);
  const Clock::duration quick = time_on(1);
  EXPECT_GE(quick, 10ms);
  EXPECT_LT(quick, 450ms);
}

TEST(Machine, ShowsOnlyTheVisibleGpusInTheirOrder) {
  const Machine machine(parse_gpu_specs("name=A;name=B;name=C"), "2,0,7,1");
  ASSERT_EQ(machine.n_gpus(), 2);
  EXPECT_EQ(machine.describe(0).name + machine.describe(1).name, "CA");
}

}  // namespace
}  // namespace gyre::simulator
