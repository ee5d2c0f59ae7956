
#include <numeric>
#include <thread>

#include "gyre/gpu/transfer/peers.hpp"
#include "tests/support/devices.hpp"

namespace gyre {
namespace {

using Words = std::vector<uint32_t>;

struct Pair : test::Platform {
  int second;
};

// Two drivers, whose pinned chunks hold 100 words.
class TwoGpus : public test::PlatformTest<Pair> {
 protected:
  static std::unique_ptr<gpu::GpuOps> open_ops(int index) {
    return std::make_unique<gpu::GpuOps>(
        gpu::open_platform()->open_driver(index * GetParam().second), nullptr, std::nullopt,
        gpu::GpuOptions{.upload_chunk_bytes = 400});
  }

  static Device open(int index) { return test::make_device(open_ops(index)); }
};

GYRE_INSTANTIATE(TwoGpus, testing::Values(Pair{{"SimulatorPeers", ";"}, 1},
                                          Pair{{"SimulatorStrangers", "island=-1;"}, 1},
                                          Pair{{"SimulatorTwice", ";"}, 0}, Pair{{"Gpu"}, 0}));

constexpr uint32_t kWords = 4096;

// NOLINTNEXTLINE(readability-non-const-parameter): the regions let `to` be written.
std::vector<RegionCopy> assorted_copies(const uint32_t* from, uint32_t* to) {
  return {{{from, 250, {1, 2}, {0, 300}}, {to, 250, {1, 2}, {0, 256}}},
          {{from + 601, 7, {40, 3}, {9, 400}}, {to + 600, 7, {40, 3}, {21, 7}}},
          {{from + 5, 1, {2, 130}, {1, 11}}, {to + 1500, 1, {2, 130}, {300, 2}}},
          {{from + 8, 4, {1, 5}, {0, 0}}, {to + 3000, 4, {1, 5}, {0, 8}}},
          {{from, 0, {1, 1}, {0, 0}}, {to, 0, {1, 1}, {0, 0}}}};
}

Words after_assorted_copies(const Words& from) {
  Words to(kWords);
  for (const auto& [source, target] : assorted_copies(from.data(), to.data())) {
    for (size_t run = 0; run < source.counts[0] * source.counts[1]; ++run) {
      const size_t i = run % source.counts[0];
      const size_t j = run / source.counts[0];
      std::copy_n(source.run(i, j), source.length, target.run(i, j));
    }
  }
  return to;
}

TEST_P(TwoGpus, TheProbeFindsNothingWrongWithSoundPeerAccess) {
  const std::array ops{open_ops(0), open_ops(1)};
  const bool are_peers = ops[0]->driver().reach(ops[1]->driver());
  ASSERT_EQ(are_peers, std::string_view(GetParam().name) != "SimulatorStrangers");
  if (are_peers) {
    EXPECT_EQ(gpu::probe_peer_access(ops[0]->driver(), ops[1]->driver()), "");
  }
  EXPECT_EQ(ops[0]->connect(*ops[1]).is_direct, are_peers);
}

TEST_P(TwoGpus, RanksCopyRegionsFromEachOtherAtOnce) {
  const std::array ops{open_ops(0), open_ops(1)};
  std::vector<Buffer<uint32_t>> sources;
  for (const uint32_t rank : {0, 1}) {
    sources.emplace_back(ops[rank]->pool(), kWords);
    ops[rank]->write(counting(kWords, 1 + rank * kWords), sources[rank].data());
    ops[rank]->wait();
  }
  const auto receive = [&](uint32_t rank) {
    const Buffer<uint32_t> target(ops[rank]->pool(), kWords);
    ops[rank]->clear(target.data(), kWords);
    ops[rank]->wait();
    ops[rank]->copy_from(*ops[1 - rank], assorted_copies(sources[1 - rank].data(), target.data()));
    ops[rank]->wait();
    EXPECT_EQ(ops[rank]->download({target.data(), kWords, 1, 12}),
              after_assorted_copies(counting(kWords, 1 + (1 - rank) * kWords)));
  };
  const std::jthread second(receive, 1);
  receive(0);
}

// One card is enough to run the way through pinned memory.
TEST_P(TwoGpus, ARelayCarriesRegionsWhoeverWaits) {
  const std::array ops{open_ops(0), open_ops(1)};
  const Buffer<uint32_t> source(ops[0]->pool(), kWords);
  ops[0]->write(counting(kWords, 1), source.data());
  ops[0]->wait();
  gpu::Relay relay(ops[1]->driver(), 400);
  for (const auto waiter : {gpu::Relay::Waiter::kHost, gpu::Relay::Waiter::kStream}) {
    const Buffer<uint32_t> target(ops[1]->pool(), kWords);
    ops[1]->clear(target.data(), kWords);
    relay.copy(ops[0]->driver(), assorted_copies(source.data(), target.data()), waiter);
    EXPECT_EQ(ops[1]->download({target.data(), kWords, 1, 12}),
              after_assorted_copies(counting(kWords, 1)));
  }
}

TEST_P(TwoGpus, BuffersPassThroughEveryKindOfDevice) {
  const Words words = counting(1001, 5);
  const Device cpu = Device::open("cpu");
  DeviceBuffer last(cpu, words);
  for (const Device& device : {open(0), open(1), cpu, cpu}) {
    const DeviceBuffer next(device, words.size());
    copy(last, next);
    EXPECT_EQ(next.download(), words) << device.name();
    last = next;
  }
  EXPECT_EQ(input_error([&] { copy(last, DeviceBuffer(cpu, 3)); }),
            "a buffer of 1001 words cannot be copied to one of 3");
}

TEST_P(TwoGpus, AsynchronousCopiesKeepTheirOrder) {
  const Device first = open(0);
  const Device second = open(1);
  const DeviceBuffer a(first, counting(1001, 0));
  const DeviceBuffer b(second, counting(1001, 5000));
  const DeviceBuffer spare(second, 1001);
  const PendingCopy earliest = copy_async(a, spare);
  // The simulator does nothing until it is asked.
  EXPECT_TRUE(is_card() || !earliest.is_done());
  copy_async(b, a);
  const PendingCopy latest = copy_async(spare, b);
  latest.wait();
  EXPECT_TRUE(earliest.is_done() && latest.is_done());
  EXPECT_EQ(a.download(), counting(1001, 5000));
  EXPECT_EQ(b.download(), counting(1001, 0));
}

TEST_P(TwoGpus, PinnedMemoryServesAnotherGpuAndOutlivesItsHandle) {
  const std::shared_ptr<uint32_t[]> words = allocate_pinned(open(0), 512);
  std::iota(words.get(), words.get() + 512, 1);
  const std::unique_ptr<gpu::GpuOps> other = open_ops(1);
  EXPECT_TRUE(other->driver().is_pinned_memory(words.get() + 1, 4 * 511));
  EXPECT_FALSE(other->driver().is_pinned_memory(counting(4, 0).data(), 16));
  const TraceView view{words.get(), 256, 2, Layout::kColumnMajor, 0, RowOrder::kStored};
  EXPECT_EQ(circle::download(circle::upload(open(1), view)), counting(512, 1));
}

}  // namespace
}  // namespace gyre
