#include "gyre/capi/batch.h"

#include <csignal>

#include "gyre/base/fail.hpp"
#include "gyre/capi/boundary.hpp"
#include "gyre/capi/caller_jobs.hpp"
#include "gyre/capi/handles.hpp"
#include "gyre/jobs/files/file_batch.hpp"
#include "gyre/jobs/fleet/fleet.hpp"

using namespace gyre::capi;

namespace {

namespace jobs = gyre::jobs;

gyre::ErrorCode code_of(gyre_status status) {
  switch (status) {
    case GYRE_REJECTED:
    case GYRE_UNSATISFIED: return gyre::ErrorCode::kUnsatisfied;
    case GYRE_INVALID_INPUT: return gyre::ErrorCode::kInvalidInput;
    case GYRE_OUT_OF_MEMORY: return gyre::ErrorCode::kOutOfMemory;
    case GYRE_DEVICE_FAILED: return gyre::ErrorCode::kDevice;
    case GYRE_CANCELLED: return gyre::ErrorCode::kCancelled;
    case GYRE_INTERNAL: return gyre::ErrorCode::kInternal;
    default: refuse_enumerator(status, "status");
  }
}

// An answer that could not be changed fails its call, so a callback need not look at the status.
template <class Change>
gyre_status change(gyre_answer* answer, Change apply) {
  return guard([&] {
    gyre_answer& changed = need(answer, "answer");
    try {
      apply(changed);
    } catch (...) {
      changed.error = gyre::current_error();
      throw;
    }
  });
}

std::optional<uint32_t> unless_zero(uint32_t value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

jobs::ProcessOptions process_options_of(const gyre_batch_options& given,
                                        const jobs::JobKind& kind) {
  if (given.log == nullptr) refuse_null("a callback of the options");
  return {texts_of(given.worker_command, given.n_worker_words, "worker_command"),
          {device_options_of(given.device), unless_zero(given.n_workers), 1},
          kind.demands(),
          unless_zero(given.timeout_seconds),
          [&given](const std::string& line) { given.log(given.context, line.c_str()); }};
}

// A second SIGTERM ends the process.
const std::atomic<bool>& drain_on_termination() {
  static std::atomic<bool> drains;
  drains = false;
  struct sigaction action {};
  action.sa_handler = [](int /*number*/) { drains = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGTERM, &action, nullptr);
  return drains;
}

}  // namespace

gyre_status gyre_answer_fail(gyre_answer* answer, gyre_status status, const char* message) {
  return change(answer, [&](gyre_answer& own) {
    own.error = gyre::Error(code_of(status), std::string(text(message, "message")));
  });
}

gyre_status gyre_answer_admit(gyre_answer* answer, const char* path) {
  return change(
      answer, [&](gyre_answer& own) { jobs::require_within(own.files.roots, text(path, "path")); });
}

gyre_status gyre_answer_add_input(gyre_answer* answer, const char* path) {
  return change(answer,
                [&](gyre_answer& own) { own.files.inputs.emplace_back(text(path, "path")); });
}

gyre_status gyre_answer_add_output(gyre_answer* answer, const char* path) {
  return change(answer,
                [&](gyre_answer& own) { own.files.outputs.emplace_back(text(path, "path")); });
}

gyre_status gyre_answer_set_text(gyre_answer* answer, const char* text) {
  return change(answer, [&](gyre_answer& own) { own.reply.text = &need(text, "text"); });
}

gyre_status gyre_answer_add_note(gyre_answer* answer, const char* note) {
  return change(answer,
                [&](gyre_answer& own) { own.reply.notes.emplace_back(text(note, "note")); });
}

gyre_status gyre_answer_add_contents(gyre_answer* answer, const void* data, size_t size) {
  return change(answer,
                [&](gyre_answer& own) { own.contents.emplace_back(bytes_of(data, size, "data")); });
}

gyre_status gyre_answer_begin_stage(gyre_answer* answer, const char* stage) {
  return change(answer, [&](gyre_answer& own) {
    own.stage = text(stage, "stage");
    if (own.on_stage != nullptr) (*own.on_stage)(own.stage);
  });
}

gyre_status gyre_run_batch(const gyre_job_kind* kind, const gyre_batch_options* options) {
  return guard([&] {
    const std::unique_ptr<jobs::JobKind> own = caller_jobs(kind);
    const gyre_batch_options given = read_struct(&need(options, "options"), "options");
    if (given.on_result == nullptr) refuse_null("a callback of the options");
    const jobs::ProcessOptions processes = process_options_of(given, *own);
    const jobs::Log& log = processes.log;
    const jobs::JobFile file{std::string(text(given.jobs, "jobs"))};
    if (given.cancels) return jobs::cancel_jobs(&need(given.queue, "queue"), *own, file, log);
    std::optional<std::string> report;
    if (given.report != nullptr) report = given.report;
    jobs::FileBatch batch(*own, file, report, log);
    const auto on_result = [&](const jobs::Json& result, const std::string&) {
      std::string line = jobs::json_line(result);
      line.pop_back();
      if (!given.on_result(given.context, line.c_str())) {
        gyre::fail(gyre::ErrorCode::kCancelled, "a result could not be delivered");
      }
    };
    jobs::FileWorkers workers;
    std::unique_ptr<jobs::Executor> executor;
    if (given.queue != nullptr) {
      executor = jobs::queue_executor(given.queue, *own, file, log);
    } else {
      workers = jobs::start_worker_processes(text(given.choice, "choice"), processes, {});
      executor = std::make_unique<jobs::LocalExecutor>(workers, gyre::Schedule::kDynamic, log);
    }
    if (!batch.run(std::move(executor), on_result)) {
      gyre::fail(gyre::ErrorCode::kUnsatisfied, "not every job has a proof");
    }
  });
}

gyre_status gyre_run_worker(const gyre_job_kind* kind, const gyre_batch_options* options,
                            const char* const* roots, size_t n_roots, const char* metrics) {
  return guard([&] {
    const std::unique_ptr<jobs::JobKind> own = caller_jobs(kind);
    const gyre_batch_options given = read_struct(&need(options, "options"), "options");
    jobs::FleetWorkerOptions fleet{.url = &need(given.queue, "queue"),
                                   .roots = texts_of(roots, n_roots, "roots"),
                                   .choice = &need(given.choice, "choice"),
                                   .processes = process_options_of(given, *own)};
    if (metrics != nullptr) fleet.metrics_address = metrics;
    jobs::run_fleet_worker(*own, fleet, drain_on_termination());
  });
}

gyre_status gyre_serve_batch(const gyre_job_kind* kind, int socket) {
  return guard([&] { jobs::serve_worker(*caller_jobs(kind), socket); });
}
