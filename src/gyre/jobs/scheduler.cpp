#include "gyre/jobs/scheduler.hpp"

#include <algorithm>
#include <tuple>

namespace gyre::jobs {
namespace {

template <class Cost>
std::optional<Cost> cost_if(bool is_eligible, Cost cost) {
  return is_eligible ? std::optional(cost) : std::nullopt;
}

}  // namespace

Scheduler::Scheduler(Schedule schedule, const std::vector<WorkerTraits>& workers)
    : schedule_(schedule) {
  for (const WorkerTraits& traits : workers) workers_.push_back({traits});
}

template <class CostOf>
std::optional<size_t> Scheduler::cheapest(CostOf cost_of) const {
  std::optional<size_t> best;
  decltype(cost_of(size_t{0})) least;
  for (size_t worker = 0; worker < workers_.size(); ++worker) {
    if (is_retired(worker)) continue;
    if (const auto cost = cost_of(worker); cost && (!least || *cost < *least)) {
      best = worker;
      least = cost;
    }
  }
  return best;
}

bool Scheduler::has_workers() const { return !std::ranges::all_of(workers_, &Worker::is_retired); }

bool Scheduler::is_checking_health() const {
  return std::ranges::any_of(workers_, &Worker::is_being_checked);
}

// Traces that no worker can hold may still be proved in the spilled tier. They go to the largest
// worker, or to one within a quarter of its size, since like cards differ a little in free memory.
bool Scheduler::fits(const Job& job, size_t worker) const {
  if (job.trace_bytes <= workers_[worker].free_bytes) return true;
  size_t most_bytes = 0;
  for (const Worker& other : workers_) {
    if (!other.is_retired) most_bytes = std::max(most_bytes, other.free_bytes);
  }
  return job.trace_bytes > most_bytes && workers_[worker].free_bytes >= most_bytes - most_bytes / 4;
}

bool Scheduler::has_room(const Job& job, size_t worker) const {
  const Worker& state = workers_[worker];
  if (state.is_suspect()) return false;
  if (state.n_running == 0) return true;
  if (job.runs_alone() || state.is_taken_whole || state.n_running == state.n_slots) return false;
  // However large the jobs are, one may be read while a GPU proves another.
  return (state.n_running == 1 && !state.is_cpu) ||
         state.held_bytes + job.trace_bytes <= std::min(state.free_bytes, state.host_bytes);
}

double Scheduler::load_with_one_more(size_t worker) const {
  return static_cast<double>(n_running(worker) + 1) / workers_[worker].speed;
}

size_t Scheduler::n_failures_on_device(const Job& job, size_t worker) const {
  return std::ranges::count_if(job.failed_on, [&](size_t other) {
    return workers_[other].device == workers_[worker].device;
  });
}

std::optional<size_t> Scheduler::assign(const Job& job) {
  if (job.runs_alone()) return worker_for_retry(job);
  if (schedule_ == Schedule::kDynamic) return std::nullopt;
  const auto work = static_cast<double>(std::max<size_t>(job.trace_bytes, 1));
  const auto cost_of = [&](size_t worker) {
    const Worker& state = workers_[worker];
    if (schedule_ == Schedule::kRoundRobin) {
      return static_cast<double>((worker + workers_.size() - next_turn_) % workers_.size());
    }
    const double weight =
        schedule_ == Schedule::kWeighted ? state.speed : static_cast<double>(state.free_bytes);
    return (state.assigned_bytes + work) / weight;
  };
  const std::optional<size_t> chosen =
      cheapest([&](size_t worker) { return cost_if(fits(job, worker), cost_of(worker)); });
  if (chosen) {
    workers_[*chosen].assigned_bytes += work;
    next_turn_ = *chosen + 1;
  }
  return chosen;
}

std::optional<size_t> Scheduler::worker_for_retry(const Job& job) const {
  return cheapest([&](size_t worker) {
    return cost_if(fits(job, worker),
                   std::tuple(n_failures_on_device(job, worker), workers_[worker].strikes.size(),
                              load_with_one_more(worker)));
  });
}

// Another device with as much memory, or else the same worker if other jobs had some of its own.
std::optional<size_t> Scheduler::worker_after_running_out(const Job& job, size_t worker) const {
  const std::optional<size_t> larger = cheapest([&](size_t other) {
    const size_t free_bytes = workers_[other].free_bytes;
    return cost_if(
        n_failures_on_device(job, other) == 0 && free_bytes >= workers_[worker].free_bytes,
        -static_cast<double>(free_bytes));
  });
  if (larger || !job.was_shared) return larger;
  return is_retired(worker) ? worker_for_retry(job) : worker;
}

void Scheduler::add(JobId id, size_t trace_bytes) {
  Job job{trace_bytes};
  job.worker = assign(job);
  waiting_.emplace(id, std::move(job));
}

std::optional<Scheduler::Start> Scheduler::start_next() {
  // A worker is closed once a job waits for it, or later and smaller jobs could keep it for ever.
  std::vector<bool> is_closed(workers_.size());
  for (auto& entry : waiting_) {
    Job& job = entry.second;
    if (!cheapest([&](size_t worker) { return cost_if(!is_closed[worker], 0); })) break;
    const auto is_candidate = [&](size_t worker) {
      return !is_closed[worker] && (job.worker ? job.worker == worker : fits(job, worker));
    };
    const std::optional<size_t> chosen = cheapest([&](size_t worker) {
      return cost_if(is_candidate(worker) && has_room(job, worker), load_with_one_more(worker));
    });
    if (!chosen) {
      for (size_t worker = 0; worker < workers_.size(); ++worker) {
        if (is_candidate(worker)) is_closed[worker] = true;
      }
      continue;
    }
    Worker& state = workers_[*chosen];
    ++state.n_running;
    state.held_bytes += job.trace_bytes;
    state.is_taken_whole = job.runs_alone();
    job.worker = chosen;
    job.n_incidents_before = state.n_incidents;
    const Start start{entry.first, *chosen};
    running_.insert(waiting_.extract(start.job));
    note_sharing(start.worker);
    return start;
  }
  return std::nullopt;
}

void Scheduler::note_sharing(size_t worker) {
  for (auto& [id, job] : running_) {
    if (job.worker == worker) job.was_shared = n_running(worker) > 1;
  }
}

bool Scheduler::finish(JobId id, Outcome outcome) {
  Job job = std::move(running_.at(id));
  running_.erase(id);
  const size_t worker = job.worker.value_or(0);
  Worker& state = workers_[worker];
  --state.n_running;
  state.held_bytes -= job.trace_bytes;
  state.is_taken_whole = false;

  if (outcome == Outcome::kProved) {
    state.strikes.clear();
    state.n_unproved.clear();
    judge_incidents(job, worker);
    return false;
  }
  if (outcome == Outcome::kTimedOut) job.has_timed_out = true;
  if (outcome == Outcome::kFault || outcome == Outcome::kTimedOut) strike(worker, id, job);
  if (outcome == Outcome::kFatalFault) retire(worker);

  job.failed_on.push_back(worker);
  job.worker = outcome == Outcome::kOutOfMemory ? worker_after_running_out(job, worker)
                                                : worker_for_retry(job);
  if (outcome == Outcome::kUntried || !job.worker || job.failed_on.size() == kMostAttempts) {
    judge_incidents(job, std::nullopt);
    return false;
  }
  waiting_.emplace(id, std::move(job));
  return true;
}

void Scheduler::strike(size_t worker, JobId id, Job& job) {
  Worker& state = workers_[worker];
  if (job.n_incidents_before == state.n_incidents) {
    ++state.n_incidents;
    if (std::ranges::count(state.strikes, id) == 0) state.strikes.push_back(id);
  }
  job.incidents.push_back({worker, state.n_incidents});
  ++state.n_unproved[state.n_incidents];
}

// For a job that has ended. An incident is the worker's fault only if other devices prove all of
// its jobs: one that fails everywhere, or is slow, accounts for those that failed beside it.
void Scheduler::judge_incidents(const Job& job, std::optional<size_t> proved_on) {
  for (const auto& [worker, number] : job.incidents) {
    Worker& state = workers_[worker];
    const auto incident = state.n_unproved.find(number);
    if (incident == state.n_unproved.end()) continue;
    if (!proved_on || job.has_timed_out || workers_[*proved_on].device == state.device) {
      state.n_unproved.erase(incident);
      continue;
    }
    --incident->second;
    const size_t n_own_faults = std::ranges::count_if(
        state.n_unproved, [](const auto& entry) { return entry.second == 0; });
    if (n_own_faults >= kMostStrikes) retire(worker);
  }
}

std::optional<size_t> Scheduler::start_health_check() {
  const std::optional<size_t> due = cheapest([&](size_t worker) {
    const Worker& state = workers_[worker];
    return cost_if(state.is_suspect() && state.n_running == 0 && !state.is_being_checked, 0);
  });
  if (due) workers_[*due].is_being_checked = true;
  return due;
}

void Scheduler::finish_health_check(size_t worker, bool is_passed) {
  workers_[worker].is_being_checked = false;
  workers_[worker].strikes.clear();
  if (!is_passed) retire(worker);
}

void Scheduler::retire(size_t worker) {
  workers_[worker].is_retired = true;
  for (auto& [id, job] : waiting_) {
    if (job.worker == worker) job.worker = assign(job);
  }
}

std::vector<Scheduler::JobId> Scheduler::take_stranded() {
  std::vector<JobId> stranded;
  if (has_workers()) return stranded;
  for (const auto& [id, job] : waiting_) stranded.push_back(id);
  waiting_.clear();
  return stranded;
}

}  // namespace gyre::jobs
