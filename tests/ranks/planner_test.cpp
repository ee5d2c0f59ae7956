
#include <set>

#include "tests/ranks/jobs.hpp"
#include "tests/simulator/machine.hpp"

namespace gyre::test {
namespace {

// Goes down through every budget at which the plan changes, and returns the tiers that it saw.
std::set<MemoryTier> expect_plans_hold(const char* choice, uint32_t n_ranks, const Job& job) {
  const auto open = [&](size_t budget) {
    return Device::open(choice, {.memory_bytes = budget, .n_ranks = n_ranks});
  };
  const std::string expected = job.bytes_on(Device::open("cpu"));
  const Forecast unlimited = job.forecast_on(Device::open(choice, {.n_ranks = n_ranks}));
  std::set<MemoryTier> tiers;
  for (size_t budget = unlimited.peak_bytes; budget >= unlimited.least_bytes; --budget) {
    SCOPED_TRACE(fmt::format("{} ranks in {} bytes", n_ranks, budget));
    budget = job.forecast_on(open(budget)).planned_bytes;
    const Forecast plan = job.forecast_on(open(budget));
    const auto [proof, report] = job.prove_on(open(budget));
    EXPECT_TRUE(proof.bytes() == expected);
    EXPECT_EQ(plan.tier, report.tier);
    EXPECT_EQ(plan.spilled_bytes, report.spilled_bytes);
    EXPECT_GE(plan.planned_bytes, report.peak_bytes);
    EXPECT_LE(plan.planned_bytes,
              report.peak_bytes + std::max<size_t>(report.peak_bytes / 10, 80'000));
    tiers.insert(report.tier);
  }

  Job refused = job;
  refused.options.on_stage = [](std::string_view stage) { ADD_FAILURE() << stage << " began"; };
  const auto in_too_little = [&] { refused.prove_on(open(unlimited.least_bytes - 1)); };
  EXPECT_THAT(message_of(ErrorCode::kOutOfMemory, in_too_little),
              HasSubstr(fmt::format("at least {} bytes", unlimited.least_bytes)));
  return tiers;
}

TEST(Planner, PredictsThePeakOfEveryTierOnTheCpu) {
  for (const Protocol protocol : kProtocols) {
    for (const uint32_t n_ranks : {1, 4}) {
      EXPECT_EQ(expect_plans_hold("cpu", n_ranks, mixed_job(protocol, 15)).size(), 3U)
          << protocol_name(protocol);
    }
  }
}

TEST(Planner, PredictsThePeakOnSimulatedGpus) {
  const simulator::SimulatedGpus gpus("island=1;island=1");
  for (const Protocol protocol : kProtocols) {
    for (const uint32_t n_ranks : {1, 2}) {
      EXPECT_GE(expect_plans_hold("gpu", n_ranks, mixed_job(protocol, 11)).size(), 2U)
          << protocol_name(protocol);
    }
  }
}

TEST(Planner, OneProverTakesJobsOfAnyShapeInTheLeastBudgetOfTheLargest) {
  for (const Protocol protocol : kProtocols) {
    const Job large = wide_job(protocol, 14, 12, 2, 2);
    const Job small = wide_job(protocol, 11, 12, 2, 2);
    const size_t budget = large.forecast_on(Device::open("cpu")).least_bytes;
    const Prover prover(Device::open("cpu", {.memory_bytes = budget}), large.air);
    for (const Job* job : {&large, &large, &small, &large}) {
      EXPECT_NO_THROW(prover.make_key(job->traces, job->options));
      EXPECT_LE(prover.prove(job->traces, job->options).report.peak_bytes, budget);
    }
  }
}

TEST(Planner, GoesByTheFreeMemoryOfTheSmallestGpu) {
  const Job job = wide_job(Protocol::kCircle, 12, 96);
  size_t needed = 0;
  {
    const simulator::SimulatedGpus gpus(";");
    needed = job.forecast_on(Device::open("gpu", {.n_ranks = 2})).peak_bytes;
  }
  const simulator::SimulatedGpus gpus(fmt::format(";memory={}", needed * 3 / 4));
  EXPECT_NE(job.prove_on(Device::open("gpu", {.n_ranks = 2})).report.tier, MemoryTier::kResident);
}

TEST(Planner, PredictsWhatRanksSendAndThatSlowLinksCost) {
  const Job job = wide_job(Protocol::kCircle, 16, 16);
  const Prover prover(Device::open("cpu"), job.air);
  const Forecast::Split fast = forecast(prover, job.traces, job.options, 300).splits.at(2);
  const Forecast slow = forecast(prover, job.traces, job.options, 0.01);
  EXPECT_LT(2 * fast.ms, slow.splits[0].ms);
  EXPECT_GT(slow.splits[2].ms, slow.splits[0].ms);

  double sent = 0;
  const ProveReport report = job.prove_on(Device::open("cpu", {.n_ranks = fast.n_ranks})).report;
  for (const auto& [stage, bytes] : report.sent_bytes) sent += static_cast<double>(bytes);
  EXPECT_NEAR(static_cast<double>(fast.sent_bytes), sent, sent / 50);
}

TEST(Planner, SplitsAProofThatDoesNotFitOneGpu) {
  const Job job = wide_job(Protocol::kCircle, 16, 16);
  const auto best_on = [&](const std::string& gpu) {
    const simulator::SimulatedGpus gpus(fmt::format("{0};{0};{0};{0}", gpu));
    return best_n_ranks("auto", {}, job.air, job.traces, job.options);
  };
  const simulator::SimulatedGpus gpus(";");
  const Forecast plan = job.forecast_on(Device::open("gpu"));
  EXPECT_EQ(best_on("speed=1"), 1U);
  EXPECT_EQ(best_on(fmt::format("memory={}", plan.splits[1].peak_bytes)), 2U);
  EXPECT_EQ(best_on(fmt::format("memory={}", plan.splits[3].peak_bytes)), 4U);
  EXPECT_EQ(best_n_ranks("cpu", {}, job.air, job.traces, job.options), 1U);
}

TEST(Planner, SplitsALongProofOnlyIfTheMeasuredLinksAreFast) {
  const Job job = wide_job(Protocol::kCircle, 16, 16);
  const auto best_with = [&](std::string_view copy_ms) {
    const simulator::SimulatedGpus gpus(
        fmt::format("{0}{1};{0}{1}", "island=-1,speed=0.00025,memory=60000000,copy_ms=", copy_ms));
    return best_n_ranks("auto", {}, job.air, job.traces, job.options);
  };
  EXPECT_EQ(best_with("0"), 2U);
  EXPECT_EQ(best_with("100"), 1U);
}

}  // namespace
}  // namespace gyre::test
