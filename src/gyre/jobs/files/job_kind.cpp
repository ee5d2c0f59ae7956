#include "gyre/jobs/files/job_kind.hpp"

#include "gyre/base/fail.hpp"
#include "gyre/jobs/dispatcher.hpp"

namespace gyre::jobs {
namespace {

Reply reply_of(const Error& error, bool is_timeout) {
  Failure failure{error.code(),   error.what(),     error.stage(),
                  error.device(), error.is_fatal(), is_timeout};
  return {std::move(failure)};
}

}  // namespace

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
