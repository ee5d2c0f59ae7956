#include "gyre/jobs/dispatcher.hpp"

#include <fmt/core.h>

#include "gyre/base/fail.hpp"

namespace gyre::jobs {
namespace {

using Outcome = Scheduler::Outcome;

Outcome outcome_of(const Error& error) {
  if (error.is_fatal()) return Outcome::kFatalFault;
  if (error.code() == ErrorCode::kOutOfMemory) return Outcome::kOutOfMemory;
  return is_device_fault(error) ? Outcome::kFault : Outcome::kUntried;
}

Error reworded(const Error& error, const std::string& message) {
  return {error.code(), message, error.stage(), error.device()};
}

// The first fault is the likeliest cause of the others.
Error final_error(const std::vector<Error>& faults) {
  if (faults.size() == 1) return faults.front();
  return reworded(faults.front(),
                  fmt::format("{}; all {} attempts failed", faults.front().what(), faults.size()));
}

}  // namespace

Dispatcher::Dispatcher(Schedule schedule, const std::vector<WorkerTraits>& workers,
                       std::function<void(size_t worker)> on_retirement,
                       std::function<void(size_t worker)> check_health)
    : on_retirement_(std::move(on_retirement)),
      check_health_(std::move(check_health)),
      scheduler_(schedule, workers),
      workers_(workers.size()) {
  for (const WorkerTraits& worker : workers) report_.loads.push_back({worker.device});
  for (size_t worker = 0; worker < workers.size(); ++worker) {
    for (uint32_t slot = 0; slot < workers[worker].n_slots; ++slot) {
      threads_.emplace_back([this, worker](const std::stop_token& stop) { serve(stop, worker); });
    }
  }
}

Dispatcher::~Dispatcher() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void Dispatcher::submit(Job job) {
  const size_t trace_bytes = job.trace_bytes;
  const std::scoped_lock lock(mutex_);
  if (n_submitted_ == 0) since_first_job_ = {};
  open_[n_submitted_].job = std::move(job);
  scheduler_.add(n_submitted_++, trace_bytes);
  start_jobs();
}

BatchReport Dispatcher::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return open_.empty() && !scheduler_.is_checking_health(); });
  return report_;
}

bool Dispatcher::has_workers() const {
  const std::scoped_lock lock(mutex_);
  return scheduler_.has_workers();
}

void Dispatcher::start_jobs() {
  while (const std::optional<size_t> suspect = scheduler_.start_health_check()) {
    workers_[*suspect].is_due_for_check = true;
    workers_[*suspect].has_work.notify_one();
  }
  while (const std::optional<Scheduler::Start> start = scheduler_.start_next()) {
    Worker& worker = workers_[start->worker];
    if (scheduler_.n_running(start->worker) == 1) worker.busy = {};
    worker.started.push_back(start->job);
    worker.has_work.notify_one();
  }
  if (!retiring_fault_) return;
  const Error retired =
      reworded(*retiring_fault_,
               fmt::format("every worker is retired, the last after: {}", retiring_fault_->what()));
  for (const JobId id : scheduler_.take_stranded()) {
    const std::vector<Error>& faults = open_.at(id).ending.faults;
    end(id, faults.empty() ? retired : final_error(faults));
  }
}

void Dispatcher::end(JobId id, std::optional<Error> error) {
  if (error) ++report_.n_failures;
  report_.ms = since_first_job_.ms();
  Entry& entry = open_.at(id);
  entry.ending.error = std::move(error);
  entry.job.on_end(std::move(entry.ending));
  open_.erase(id);
  changed_.notify_all();
}

void Dispatcher::note_retirements() {
  for (size_t worker = 0; worker < workers_.size(); ++worker) {
    WorkerLoad& load = report_.loads[worker];
    if (load.is_retired || !scheduler_.is_retired(worker)) continue;
    load.is_retired = true;
    retiring_fault_ = workers_[worker].last_fault;
    if (on_retirement_) on_retirement_(worker);
  }
}

void Dispatcher::settle(JobId id, size_t worker, Outcome outcome,
                        const std::optional<Error>& error) {
  const bool runs_again = scheduler_.finish(id, outcome);
  WorkerLoad& load = report_.loads[worker];
  if (scheduler_.n_running(worker) == 0) load.busy_ms += workers_[worker].busy.ms();
  if (outcome == Outcome::kProved) {
    ++load.n_proofs;
    ++report_.n_proofs;
  }
  Ending& ending = open_.at(id).ending;
  if (++ending.n_attempts > 1) ++report_.n_retries;
  if (!error || outcome == Outcome::kUntried) return end(id, error);

  ++load.n_faults;
  ending.faults.push_back(*error);
  workers_[worker].last_fault = error;
  if (!runs_again) end(id, final_error(ending.faults));
}

void Dispatcher::attempt_next(std::unique_lock<std::mutex>& lock, size_t worker) {
  const JobId id = workers_[worker].started.front();
  workers_[worker].started.pop_front();
  const Job& job = open_.at(id).job;
  lock.unlock();
  Outcome outcome = Outcome::kUntried;
  std::optional<Error> error;
  try {
    if (job.attempt(worker)) outcome = Outcome::kProved;
  } catch (const TimedOut& timed_out) {
    error.emplace(timed_out);
    outcome = Outcome::kTimedOut;
  } catch (...) {
    error = current_error();
    outcome = outcome_of(*error);
  }
  lock.lock();
  settle(id, worker, outcome, error);
}

void Dispatcher::run_health_check(std::unique_lock<std::mutex>& lock, size_t worker) {
  workers_[worker].is_due_for_check = false;
  lock.unlock();
  bool is_passed = check_health_ != nullptr;
  try {
    if (check_health_) check_health_(worker);
  } catch (...) {
    // A budget may be too small even for this job, and that says nothing of the device.
    is_passed = current_error().code() == ErrorCode::kOutOfMemory;
  }
  lock.lock();
  scheduler_.finish_health_check(worker, is_passed);
  changed_.notify_all();
}

void Dispatcher::serve(const std::stop_token& stop, size_t worker) {
  Worker& state = workers_[worker];
  const auto has_work = [&] { return !state.started.empty() || state.is_due_for_check; };
  std::unique_lock lock(mutex_);
  while (state.has_work.wait(lock, stop, has_work) && !stop.stop_requested()) {
    if (state.is_due_for_check) {
      run_health_check(lock, worker);
    } else {
      attempt_next(lock, worker);
    }
    note_retirements();
    start_jobs();
  }
}

OnEnd InOrder::reserve(OnEnd report) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || places_.size() < kMostUnreported; });
  if (failure_) std::rethrow_exception(failure_);
  return [this, place = &places_.emplace_back(Place{std::move(report)})](Ending ending) {
    const std::scoped_lock on_end_lock(mutex_);
    place->ending = std::move(ending);
    changed_.notify_all();
  };
}

void InOrder::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || places_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
}

void InOrder::report_until(const std::stop_token& stop) {
  const auto is_due = [&] { return !places_.empty() && places_.front().ending; };
  std::unique_lock lock(mutex_);
  while (!failure_ && changed_.wait(lock, stop, is_due)) {
    Place& place = places_.front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      if (place.ending) place.report(std::move(*place.ending));
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    places_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace gyre::jobs
