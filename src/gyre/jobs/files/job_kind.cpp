#include "gyre/jobs/files/job_kind.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/jobs/dispatcher.hpp"
#include "gyre/jobs/files/receipt.hpp"

namespace gyre::jobs {
namespace {

Reply reply_of(const Error& error, bool is_timeout) {
  Failure failure{error.code(),   error.what(),     error.stage(),
                  error.device(), error.is_fatal(), is_timeout};
  return {std::move(failure)};
}

}  // namespace

void require_within_roots(const FileJob& job) {
  for (const auto* paths : {&job.trace_folders, &job.inputs, &job.outputs}) {
    for (const std::string& path : *paths) require_within(job.roots, path);
  }
  for (const std::string& output : job.outputs) require_within(job.roots, Receipt(output).path());
}

Reply Reply::of_current_error() {
  try {
    throw;
  } catch (const TimedOut& timed_out) {
    return reply_of(timed_out, true);
  } catch (...) {
    return reply_of(current_error(), false);
  }
}

void Reply::throw_failure() const {
  if (!failure) return;
  const Error error(failure->code, failure->message, failure->stage, failure->device);
  if (failure->is_timeout) throw TimedOut(error);
  throw Error(error);
}

}  // namespace gyre::jobs
