// The simulator is only worth having if it exposes the mistakes that it claims to.

#include <gtest/gtest.h>

#include "gyre/kernels/kernel.hpp"
#include "tests/simulator/simulated_driver.hpp"

namespace gyre::simulator {
namespace {

using namespace kernels;
using Stream = gpu::Driver::Stream;

constexpr uint32_t kBlocks = 8;
constexpr uint32_t kThreads = 128;
constexpr uint32_t kPoisonWord = 0xdbdbdbdb;

// Each thread passes a word to its partner through shared memory.
struct Exchange {
  void (*barrier)();
  uint32_t partner_flips;
  uint32_t n_staying;  // The other threads exit at once.
  uint32_t* n_wrong;
};

void exchange(const void* untyped) {
  const Exchange& args = *static_cast<const Exchange*>(untyped);
  if (thread_index() >= args.n_staying) return;
  shared_words()[thread_index()] = thread_index();
  args.barrier();
  const uint32_t partner = thread_index() ^ args.partner_flips;
  if (shared_words()[partner] != partner) ++*args.n_wrong;
}

uint32_t wrong_exchanges(void (*barrier)(), uint32_t partner_flips, uint32_t n_staying = kThreads,
                         uint32_t shared_bytes = 4 * kThreads) {
  uint32_t n_wrong = 0;
  const Exchange args{barrier, partner_flips, n_staying, &n_wrong};
  run_blocks({"exchange", exchange}, {kBlocks, kThreads, shared_bytes}, &args, 1);
  return n_wrong;
}

TEST(Simulator, BarriersOrderTheirOwnThreadsAndNoOthers) {
  EXPECT_EQ(wrong_exchanges(sync_block, 64), 0U);
  EXPECT_EQ(wrong_exchanges(sync_warp, 1), 0U);
  EXPECT_EQ(wrong_exchanges(sync_warp, 64), kBlocks * kThreads / 2);
  EXPECT_EQ(wrong_exchanges([] {}, 1), kBlocks * kThreads / 2);
}

TEST(Simulator, BarriersDoNotWaitForThreadsThatExited) {
  EXPECT_EQ(wrong_exchanges(sync_block, 1, 40), 0U);
}

TEST(Simulator, DefersWorkUntilSomethingWaitsForIt) {
  SimulatedDriver driver;
  auto* host = static_cast<uint32_t*>(driver.allocate_pinned(12));
  void* device = driver.allocate(4);
  const gpu::OwnedEvent filled(driver);
  driver.synchronize(Stream::kCompute);
  host[0] = 1;
  driver.copy(device, host, 4, Stream::kCopy);
  driver.record(filled.get(), Stream::kCopy);
  host[0] = 2;                                         // Too early.
  driver.copy(host + 1, device, 4, Stream::kCompute);  // Also too early.
  driver.wait_on_stream(filled.get(), Stream::kCompute);
  driver.copy(host + 2, device, 4, Stream::kCompute);
  driver.synchronize(Stream::kCompute);
  EXPECT_EQ(host[1], kPoisonWord);
  EXPECT_EQ(host[2], 2U);
  driver.release(device);
  driver.release_pinned(host);
}

void leak() { SimulatedDriver().allocate(4); }

void copy_too_much() {
  SimulatedDriver driver;
  driver.copy(driver.allocate(4), driver.allocate(8), 8, Stream::kCompute);
}

void copy_before_allocation() {
  SimulatedDriver driver;
  driver.copy(driver.allocate(4), driver.allocate_pinned(4), 4, Stream::kCopy);
  driver.synchronize(Stream::kCopy);
}

void write_word(size_t index, bool after_release) {
  SimulatedDriver driver;
  auto* words = static_cast<uint32_t*>(driver.allocate(4));
  driver.release(words);
  if (after_release) driver.synchronize(Stream::kCompute);
  words[index] = 0;
}

TEST(SimulatorDeathTest, EndsTheProgramAtAMisuse) {
  EXPECT_DEATH(leak(), "1 allocations were never released");
  EXPECT_DEATH(copy_too_much(), "leaves device and pinned memory");
  EXPECT_DEATH(copy_before_allocation(), "before its memory is allocated");
  EXPECT_DEATH(write_word(1, false), "a write outside an allocation");
  EXPECT_DEATH(write_word(0, true), "a write to a freed allocation");
  EXPECT_DEATH(wrong_exchanges(sync_block, 1, kThreads, 4 * kThreads - 4), "outside shared memory");
  EXPECT_DEATH(wrong_exchanges([] { check_alignment(shared_words() + 1, 8); }, 1), "misaligned");
}

}  // namespace
}  // namespace gyre::simulator
