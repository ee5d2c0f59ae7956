
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/runtime/devices/team.hpp"
#include "tests/ranks/jobs.hpp"
#include "tests/simulator/machine.hpp"

namespace gyre::test {
namespace {

uint32_t& cell(const Job& job, const std::string& table, size_t index) {
  return const_cast<uint32_t*>(job.traces.tables.at(table).view.data)[index];
}

TEST(Ranks, OtherNumbersAreRefusedWithTheNearest) {
  const auto refusal = [](uint32_t n_ranks) {
    return input_error([&] { Device::open("cpu", {.n_ranks = n_ranks}); });
  };
  EXPECT_THAT(refusal(6), HasSubstr("the nearest that work are 4 and 8"));
  EXPECT_THAT(refusal(0), HasSubstr("the nearest that works is 1"));
  EXPECT_THAT(refusal(32), HasSubstr("the nearest that works is 16"));
}

TEST(Ranks, BadTracesAreExplainedAsOnOneDeviceAndTheNextProofSucceeds) {
  for (const Protocol protocol : kProtocols) {
    const Job job = mixed_job(protocol, 10);
    const Device device = eager_device("cpu", {.n_ranks = 4});
    const std::pair<const char*, size_t> cells[] = {{"tall", 17 * 777 + 3}, {"narrow", 301}};
    for (const auto& [table, index] : cells) {
      for (const uint32_t value : {5U, UINT32_MAX}) {
        const uint32_t sound = std::exchange(cell(job, table, index), value);
        const Error expected = error_of([&] { job.prove_on(Device::open("cpu")); });
        const Error error = error_of([&] { job.prove_on(device); });
        EXPECT_EQ(error.code(), value == 5 ? ErrorCode::kUnsatisfied : ErrorCode::kInvalidInput);
        EXPECT_STREQ(error.what(), expected.what());
        cell(job, table, index) = sound;
      }
    }
    EXPECT_NO_THROW(job.prove_on(device));
  }
}

TEST(Ranks, CancellingInAnyStageEndsThemAllAndFreesTheirMemory) {
  for (const Protocol protocol : kProtocols) {
    Job job = mixed_job(protocol, 10);
    const Device device = eager_device("cpu", {.n_ranks = 4});
    const Prover prover(device, job.air);
    const std::string expected = prover.prove(job.traces, job.options).proof.bytes();
    const size_t idle_bytes = device.memory_stats().live_bytes;
    const size_t n_stages = prover.prove(job.traces, job.options).report.spans.size();
    for (size_t last = 0; last < n_stages; ++last) {
      ProveOptions options = job.options;
      const std::stop_source stop;
      options.stop_token = stop.get_token();
      options.on_stage = [&, n_begun = size_t{0}](std::string_view /*stage*/) mutable {
        if (n_begun++ == last) std::stop_source(stop).request_stop();
      };
      EXPECT_EQ(error_of([&] { prover.prove(job.traces, options); }).code(), ErrorCode::kCancelled);
      EXPECT_EQ(device.memory_stats().live_bytes, idle_bytes);
    }
    EXPECT_TRUE(prover.prove(job.traces, job.options).proof.bytes() == expected);
  }
}

TEST(Ranks, AFailureReturnsOnlyOnceEveryDeviceIsIdle) {
  struct BusyOps final : cpu::CpuOps {
    void wait() override { is_busy = false; }
    bool is_busy = true;
  };
  for (const size_t n_ranks : {1, 2}) {
    std::vector<runtime::OpenedDevice> devices(n_ranks);
    std::vector<const BusyOps*> all;
    for (runtime::OpenedDevice& device : devices) {
      auto ops = std::make_unique<BusyOps>();
      all.push_back(ops.get());
      device.ops = std::move(ops);
    }
    runtime::Team team(std::move(devices));
    const auto stop = [](size_t /*member*/) { throw Error(ErrorCode::kCancelled, "stopped"); };
    EXPECT_EQ(error_of([&] { team.run(stop); }).code(), ErrorCode::kCancelled);
    for (const BusyOps* ops : all) EXPECT_FALSE(ops->is_busy);
  }
}

TEST(Ranks, AGpuThatFailsWhileItsLinksAreTestedDoesNotOpen) {
  const simulator::SimulatedGpus gpus(";fault=error,after=0");
  EXPECT_EQ(error_of([] { eager_device("gpu", {.n_ranks = 2}); }).code(), ErrorCode::kDevice);
}

TEST(Ranks, AGpuThatFailsAtAnyTimeIsNamedAndTheNextProofSucceeds) {
  constexpr size_t kFaults = 12;
  for (const Protocol protocol : kProtocols) {
    const Job job = mixed_job(protocol, 8);
    size_t n_probing = 0;
    size_t n_launches = 0;
    std::string expected;
    {
      const simulator::SimulatedGpus gpus(";");
      const Device device = eager_device("gpu", {.n_ranks = 2});
      n_probing = gpus.machine().n_launches(1);
      expected = job.bytes_on(device);
      n_launches = gpus.machine().n_launches(1);
    }
    for (size_t after = n_probing; after < n_launches; after += n_launches / kFaults) {
      const simulator::SimulatedGpus gpus(fmt::format(";fault=error,after={}", after));
      const Device device = eager_device("gpu", {.n_ranks = 2});
      const Error error = error_of([&] { job.prove_on(device); });
      EXPECT_EQ(error.code(), ErrorCode::kDevice) << error.what();
      EXPECT_EQ(error.device(), "gpu:1");
      EXPECT_TRUE(job.bytes_on(device) == expected) << after;
    }
  }
}

}  // namespace
}  // namespace gyre::test
