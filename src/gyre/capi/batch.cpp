#include "gyre/capi/batch.h"

#include "gyre/base/fail.hpp"
#include "gyre/capi/boundary.hpp"
#include "gyre/capi/caller_jobs.hpp"
#include "gyre/capi/handles.hpp"
#include "gyre/jobs/processes/worker_process.hpp"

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

}  // namespace

gyre_status gyre_answer_fail(gyre_answer* answer, gyre_status status, const char* message) {
  return change(answer, [&](gyre_answer& own) {
    own.error = gyre::Error(code_of(status), std::string(text(message, "message")));
  });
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
    if (given.on_result == nullptr || given.log == nullptr)
      refuse_null("a callback of the options");
    const jobs::Log log = [&](const std::string& line) { given.log(given.context, line.c_str()); };
    const jobs::ProcessOptions processes{
        texts_of(given.worker_command, given.n_worker_words, "worker_command"),
        {device_options_of(given.device), unless_zero(given.n_workers), 1},
        own->is_bound_by_cores(),
        unless_zero(given.timeout_seconds),
        log};
    std::optional<std::string> report;
    if (given.report != nullptr) report = given.report;
    jobs::FileBatch batch(*own, {std::string(text(given.jobs, "jobs"))}, report, log);
    const auto on_result = [&](const jobs::Json& result, const std::string&) {
      std::string line = jobs::json_line(result);
      line.pop_back();
      if (!given.on_result(given.context, line.c_str())) {
        gyre::fail(gyre::ErrorCode::kCancelled, "a result could not be delivered");
      }
    };
    const auto workers = jobs::start_worker_processes(text(given.choice, "choice"), processes, {});
    if (!batch.run(workers, gyre::Schedule::kDynamic, on_result)) {
      gyre::fail(gyre::ErrorCode::kUnsatisfied, "not every job has a proof");
    }
  });
}

gyre_status gyre_serve_batch(const gyre_job_kind* kind, int socket) {
  return guard([&] { jobs::serve_worker(*caller_jobs(kind), socket); });
}
