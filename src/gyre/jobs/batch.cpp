#include "gyre/api/batch.hpp"

#include "gyre/jobs/roster.hpp"
#include "gyre/jobs/worker.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/free_memory.hpp"
#include "gyre/jobs/dispatcher.hpp"

namespace gyre {

struct detail::WorkersState : Roster<BatchWorker> {};

namespace {

// The worker checks the job's own token.
ProveOptions stoppable_options(const BatchJob& job, const std::stop_token& batch_stop) {
  ProveOptions options = job.options;
  options.on_stage = [&job, &batch_stop](std::string_view stage) {
    if (job.options.on_stage) job.options.on_stage(stage);
    detail::require_not_stopped(batch_stop);
  };
  return options;
}

ProveResult attempt(detail::BatchWorker& worker, const BatchJob& job,
                    const std::stop_token& batch_stop) {
  detail::require_not_stopped(batch_stop);
  const ProveOptions options = stoppable_options(job, batch_stop);
  if (!job.make_traces) return worker.prove(job.air, job.traces, options);
  return worker.prove(job.air, worker.in_stage("reading", options, job.make_traces), options);
}

}  // namespace

Workers Workers::open(std::string_view choice, const WorkerOptions& options) {
  const auto open_worker = [&](const jobs::WorkerPlan& plan) {
    return std::make_unique<detail::BatchWorker>(plan, options.device);
  };
  // They are threads, so they also share this process's own limits.
  detail::Staffing staffing(choice, options, {}, free_process_bytes());
  return {std::make_shared<detail::WorkersState>(detail::WorkersState{
      detail::open_roster<detail::BatchWorker>(std::move(staffing), open_worker)})};
}

std::vector<std::string> Workers::names() const {
  std::vector<std::string> names;
  for (const jobs::WorkerTraits& traits : state_of(*this).traits) names.push_back(traits.device);
  return names;
}

const std::vector<std::string>& Workers::notes() const { return state_of(*this).notes; }

BatchResult prove_batch(const Workers& workers, std::span<const BatchJob> jobs,
                        const BatchOptions& options) {
  detail::WorkersState& roster = state_of(workers);
  std::vector<JobResult> results(jobs.size());
  jobs::Dispatcher dispatcher(options.schedule, roster.traits, {},
                               [&](size_t worker) { roster.workers[worker]->check_health(); });
  for (size_t i = 0; i < jobs.size(); ++i) {
    const auto run = [&, i](size_t worker) {
      ProveResult made = attempt(*roster.workers[worker], jobs[i], options.stop_token);
      results[i] = {.proof = std::move(made.proof), .report = std::move(made.report)};
      return true;
    };
    const auto report = [&, i](const jobs::Ending& ending) {
      JobResult& result = results[i];
      result.id = jobs[i].id;
      result.error = ending.error;
      result.n_attempts = ending.n_attempts;
      result.faults = ending.faults;
      if (options.on_result) options.on_result(result);
    };
    dispatcher.submit({jobs::estimated_need_bytes(detail::bytes_of(jobs[i].traces)), run, report});
  }
  BatchReport report = dispatcher.finish();
  return {std::move(results), std::move(report)};
}

}  // namespace gyre
