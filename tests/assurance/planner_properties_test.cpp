// Laws of the planner, for any job, number of ranks and budget.

#include "tests/assurance/draw.hpp"
#include "tests/ranks/jobs.hpp"

namespace gyre::test {
namespace {

Job draw_job() {
  const Protocol protocol = kProtocols[draw_index(std::size(kProtocols))];
  const uint32_t log_rows = draw(7, 9);
  const uint32_t n_columns = draw(1, 24);
  const uint32_t n_shifted = draw(0, n_columns);
  Job job = draw_flag()
                ? mixed_job(protocol, log_rows)
                : wide_job(protocol, log_rows, n_columns, n_shifted, 2 * draw(0, n_columns / 2));
  job.options.circle = {.pow_bits = 0,
                        .n_queries = draw(1, 40),
                        .log_blowup = draw(1, 3),
                        .fold_step = draw(1, 3),
                        .log_last_layer = draw(0, 3)};
  return job;
}

RC_GTEST_PROP(Property, AJobKeepsToItsPlanOrIsRefusedBeforeItStarts, ()) {
  Job job = draw_job();
  const uint32_t n_ranks = 1U << draw(0, 2);
  const Forecast unlimited =
      forecast(Prover(eager_device("cpu", {.n_ranks = n_ranks}), job.air), job.traces, job.options);
  RC_ASSERT(unlimited.least_bytes <= unlimited.peak_bytes);
  const size_t budget = draw(static_cast<uint32_t>(unlimited.least_bytes - 1),
                             static_cast<uint32_t>(unlimited.peak_bytes));
  const Prover prover(eager_device("cpu", {.memory_bytes = budget, .n_ranks = n_ranks}), job.air);
  const Forecast plan = forecast(prover, job.traces, job.options);
  RC_ASSERT(plan.tier.has_value() == (budget >= unlimited.least_bytes));

  if (!plan.tier) {
    job.options.on_stage = [](std::string_view /*stage*/) { RC_FAIL("a stage began"); };
    try {
      prover.prove(job.traces, job.options);
    } catch (const Error& error) {
      RC_ASSERT(error.code() == ErrorCode::kOutOfMemory);
      return;
    }
    RC_FAIL("it fitted in less than the least");
  }
  const auto [proof, report] = prover.prove(job.traces, job.options);
  RC_ASSERT(report.peak_bytes <= plan.planned_bytes);
  RC_ASSERT(plan.planned_bytes <= budget);
  RC_ASSERT(plan.tier == report.tier);
  RC_ASSERT(plan.spilled_bytes == report.spilled_bytes);
  RC_ASSERT(budget < unlimited.peak_bytes || report.tier == MemoryTier::kResident);
  RC_ASSERT(proof.bytes() == job.prove_on(Device::open("cpu")).proof.bytes());
}

}  // namespace
}  // namespace gyre::test
