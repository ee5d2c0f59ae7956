#pragma once

// From a choice of devices to a batch's workers, of whatever kind. This header is not public.

#include <future>

#include "gyre/api/batch.hpp"
#include "gyre/jobs/placement.hpp"

namespace gyre::detail {

// Plans the workers of a choice, and judges their failures to start.
class Staffing {
 public:
  // It starts no GPU. The workers share the machine's free memory, up to `most_host_bytes`.
  Staffing(std::string_view choice, const WorkerOptions& options, jobs::HostShare share,
           size_t most_host_bytes = SIZE_MAX);

  const std::vector<jobs::WorkerPlan>& plans() const { return plans_; }
  const std::vector<std::string>& notes() const { return notes_; }

  void add_notes(const std::vector<std::string>& notes);
  // Throws if the worker's device was named.
  void leave_out(const jobs::WorkerPlan& plan, const Error& error);
  // For when no worker has started: plans for the CPU instead, or throws.
  void fall_back();

 private:
  void plan_for_cpu();

  std::string choice_;
  jobs::WorkerWishes wishes_;
  std::vector<jobs::WorkerPlan> plans_;
  std::vector<std::string> notes_;
  std::optional<Error> first_failure_;
};

template <class Worker>
struct Roster {
  std::vector<std::unique_ptr<Worker>> workers;
  std::vector<jobs::WorkerTraits> traits;
  std::vector<std::string> notes;
};

// `open` makes a plan's worker, which has notes. They start side by side.
template <class Worker, class Open>
Roster<Worker> open_roster(Staffing staffing, Open open) {
  Roster<Worker> roster;
  while (true) {
    const std::vector<jobs::WorkerPlan> plans = staffing.plans();
    std::vector<decltype(std::async(open, plans[0]))> starts;
    starts.reserve(plans.size());
    for (const auto& plan : plans) starts.push_back(std::async(std::launch::async, open, plan));
    for (size_t i = 0; i < plans.size(); ++i) {
      try {
        auto worker = starts[i].get();
        staffing.add_notes(worker->notes());
        roster.workers.push_back(std::move(worker));
        roster.traits.push_back(plans[i].traits);
      } catch (const Error& error) {
        staffing.leave_out(plans[i], error);
      }
    }
    if (!roster.workers.empty()) break;
    staffing.fall_back();
  }
  roster.notes = staffing.notes();
  return roster;
}

}  // namespace gyre::detail
