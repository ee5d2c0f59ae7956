#include "gyre/jobs/files/executor.hpp"

namespace gyre::jobs {
namespace {

Reply run_on(FileWorker& worker, const std::optional<FileJob>& job, const Gate& gate) {
  Reply reply = worker.run(job, gate);
  reply.throw_failure();
  return reply;
}

}  // namespace

Outcome Outcome::of_refusal(const Error& error) {
  return {result_json({error}, false, ""), error.code()};
}

LocalExecutor::LocalExecutor(const FileWorkers& workers, Schedule schedule, const Log& log)
    : workers_(workers),
      dispatcher_(
          schedule, workers.traits,
          [&workers, log](size_t worker) {
            log(workers.traits[worker].device + " keeps failing, and is retired");
          },
          [&workers](size_t worker) { run_on(*workers.workers[worker], std::nullopt, {}); }) {}

void LocalExecutor::submit(const FileJob& job, const Gate& gate, OnOutcome on_outcome) {
  const auto reply = std::make_shared<Reply>();
  const auto attempt = [this, job, gate, reply](size_t worker) {
    *reply = run_on(*workers_.workers[worker], job, gate);
    return !reply->is_skipped;
  };
  const auto on_end = [reply, report = std::move(on_outcome)](const Ending& ending) {
    report({result_json(ending, reply->is_skipped, reply->text),
            ending.error ? std::optional(ending.error->code()) : std::nullopt, reply->notes});
  };
  dispatcher_.submit({job.trace_bytes, attempt, on_end});
}

}  // namespace gyre::jobs
