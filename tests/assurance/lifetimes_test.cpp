// What a process holds between proofs, as its threads, provers and GPUs come and go.

#include <atomic>
#include <latch>
#include <thread>

#include "tests/ranks/jobs.hpp"
#include "tests/support/devices.hpp"

namespace gyre::test {
namespace {

class ShortLivedThreads : public PlatformTest<> {};

GYRE_INSTANTIATE(ShortLivedThreads, testing::ValuesIn(kPlatforms));

TEST_P(ShortLivedThreads, TwoHundredEachProveOnceAndExit) {
  const Job jobs[] = {wide_job(Protocol::kCircle, 3, 2, 1, 2),
                      wide_job(Protocol::kSwirl, 3, 2, 1, 2)};
  const std::string expected[] = {jobs[0].bytes_on(Device::open("cpu")),
                                  jobs[1].bytes_on(Device::open("cpu"))};
  // A GPU's context would otherwise start again for each wave.
  const Device resident = Device::open(choice());
  std::atomic<size_t> n_right = 0;
  for (size_t wave = 0; wave < 25; ++wave) {
    std::array<std::jthread, 8> threads;
    for (size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, kind = i % 2] {
        // The macro catches what a thread must not throw.
        ASSERT_NO_THROW(n_right +=
                        jobs[kind].bytes_on(Device::open(choice())) == expected[kind] ? 1 : 0);
      });
    }
  }
  EXPECT_EQ(n_right, 200U);
}

TEST(SimulatedLifetimes, AGpuWithJustThePlannedMemoryServesAndThenHasAllOfItFree) {
  for (const Protocol protocol : kProtocols) {
    Job job = mixed_job(protocol, 9);
    const size_t least_bytes = [&] {
      const simulator::SimulatedGpus gpus("");
      return job.forecast_on(Device::open("gpu")).least_bytes;
    }();
    {
      const simulator::SimulatedGpus gpus(fmt::format("memory={}", least_bytes));
      // Another library in the process, which must get all that Gyre has had.
      const std::unique_ptr<gpu::Driver> other = gpus.machine().open_driver(0);
      {
        const Prover prover(Device::open("gpu"), job.air);
        job.options.key = prover.make_key(job.traces, job.options);
        prover.prove(job.traces, job.options);
        EXPECT_THROW(other->allocate(least_bytes), Error);
      }
      EXPECT_NO_THROW(other->release(other->allocate(least_bytes)));
    }

    const simulator::SimulatedGpus gpus(fmt::format("memory={}", least_bytes / 2));
    EXPECT_THAT([&] { job.prove_on(Device::open("gpu")); },
                testing::ThrowsMessage<Error>(HasSubstr("this job needs at least")));
    EXPECT_EQ(gpus.machine().n_launches(0), 0U);
  }
}

TEST(SimulatedLifetimes, TheSecondGpuMayGoFirstAndThenLagBesideTheOther) {
  for (const Protocol protocol : kProtocols) {
    const Job job = mixed_job(protocol, 8);
    const std::string expected = job.bytes_on(Device::open("cpu"));
    const simulator::SimulatedGpus gpus("island=-1;island=-1,copy_ms=200");
    const Device slow = Device::open("gpu:1");
    EXPECT_TRUE(job.bytes_on(slow) == expected);
    EXPECT_EQ(gpus.machine().n_launches(0), 0U);

    std::latch both_run(2);
    const auto prove_on = [&](const Device& device) {
      both_run.arrive_and_wait();
      EXPECT_TRUE(job.bytes_on(device) == expected) << device.name();
    };
    const std::jthread first(prove_on, Device::open("gpu:0"));
    const std::jthread second(prove_on, slow);
  }
}

}  // namespace
}  // namespace gyre::test
