// `prove_batch`, whose workers are threads of the caller's process.

#include "gyre/api/batch.hpp"

#include "gyre/base/host_limits.hpp"
#include "gyre/jobs/device_worker.hpp"
#include "gyre/jobs/dispatcher.hpp"
#include "gyre/runtime/prover.hpp"

namespace gyre {

struct detail::WorkersState : jobs::WorkerSet<jobs::DeviceWorker> {};

namespace {

ProveResult attempt(jobs::DeviceWorker& worker, const BatchJob& job,
                    const std::stop_token& batch_stop) {
  std::stop_source either;
  const auto stop = [&] { either.request_stop(); };
  const std::stop_callback with_batch(batch_stop, stop);
  const std::stop_callback with_job(job.options.stop_token, stop);
  ProveOptions options = job.options;
  options.stop_token = either.get_token();
  if (!job.make_traces) return worker.prove(job.air, job.traces, options);
  return worker.prove(job.air, worker.in_stage(Stage::kReading, options, job.make_traces), options);
}

}  // namespace

Workers Workers::open(std::string_view choice, const WorkerOptions& options) {
  const auto start = [&](const jobs::WorkerSpec& spec) {
    return std::make_unique<jobs::DeviceWorker>(spec, options.device);
  };
  // The workers are threads, so they also share this process's own limits.
  jobs::DeviceSelection selection(choice, options, {}, free_process_bytes());
  return {std::make_shared<detail::WorkersState>(
      detail::WorkersState{jobs::start_workers<jobs::DeviceWorker>(std::move(selection), start)})};
}

std::vector<std::string> Workers::names() const {
  return map_vector(state_of(*this).traits, &jobs::WorkerTraits::device);
}

const std::vector<std::string>& Workers::notes() const { return state_of(*this).notes; }

BatchResult prove_batch(const Workers& workers, std::span<const BatchJob> jobs,
                        const BatchOptions& options) {
  detail::WorkersState& set = state_of(workers);
  std::vector<JobResult> results(jobs.size());
  jobs::InOrder in_order;
  jobs::Dispatcher dispatcher(options.schedule, set.traits, {},
                              [&](size_t worker) { set.workers[worker]->check_health(); });
  for (size_t i = 0; i < jobs.size(); ++i) {
    const auto run = [&, i](size_t worker) {
      ProveResult made = attempt(*set.workers[worker], jobs[i], options.stop_token);
      results[i] = {.proof = std::move(made.proof), .report = std::move(made.report)};
      return true;
    };
    const auto report = [&, i](jobs::Ending ending) {
      JobResult& result = results[i];
      result.id = jobs[i].id;
      result.error = std::move(ending.error);
      result.n_attempts = ending.n_attempts;
      result.faults = std::move(ending.faults);
      if (options.on_result) options.on_result(result);
    };
    dispatcher.submit({runtime::bytes_of(jobs[i].traces), run, in_order.reserve(report)});
  }
  in_order.finish();
  BatchReport report = dispatcher.finish();
  return {std::move(results), std::move(report)};
}

}  // namespace gyre
