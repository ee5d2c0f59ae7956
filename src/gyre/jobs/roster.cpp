#include "gyre/jobs/roster.hpp"

#include <algorithm>

#include "gyre/base/current_error.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/free_memory.hpp"
#include "gyre/base/resource_share.hpp"
#include "gyre/runtime/devices/choice.hpp"

namespace gyre::detail {

Staffing::Staffing(std::string_view choice, const WorkerOptions& options, jobs::HostShare share,
                   size_t most_host_bytes)
    : choice_(choice),
      wishes_{.n_workers = options.n_workers,
              .n_lanes = options.n_lanes,
              .n_ranks = options.device.n_ranks,
              .budget_bytes = options.device.memory_bytes,
              .n_cores = current_share().n_threads,
              .share = share,
              .host_bytes = std::min(free_machine_bytes(), most_host_bytes)} {
  if (choice == "cpu") {
    plan_for_cpu();
    return;
  }
  const Topology topology = survey_gpus(choice);
  std::vector<jobs::WorkerTraits> gpus;
  for (const GpuInfo& gpu : topology.gpus) {
    const jobs::WorkerTraits traits{fmt::format("gpu:{}", gpu.ordinal), gpu.speed, gpu.free_bytes};
    if (gpu.fault.empty()) {
      gpus.push_back(traits);
    } else {
      leave_out({traits}, Error(ErrorCode::kDevice, gpu.fault));
    }
  }
  if (topology.gpus.empty()) first_failure_ = Error(ErrorCode::kDevice, topology.why_empty);
  if (gpus.empty()) {
    fall_back();
  } else {
    plans_ = jobs::plan_workers(gpus, wishes_);
  }
}

void Staffing::plan_for_cpu() {
  choice_ = "cpu";
  // Beside an H100, as docs/reference/performance.md measures them. It matters where hosts differ.
  constexpr double kSpeedOfCore = 0.002;
  const double speed = kSpeedOfCore * std::max(wishes_.n_cores, 1U) * wishes_.share.n_processes;
  plans_ = jobs::plan_workers(
      {{.device = choice_, .speed = speed, .free_bytes = wishes_.host_bytes, .is_cpu = true}},
      wishes_);
}

void Staffing::add_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    if (std::ranges::count(notes_, note) == 0) notes_.push_back(note);
  }
}

void Staffing::leave_out(const jobs::WorkerPlan& plan, const Error& error) {
  const runtime::Choice choice(choice_);
  if (choice.is_cpu() || choice.names_gpus() || is_bad_input(error)) throw Error(error);
  if (!first_failure_) first_failure_ = error;
  add_notes({fmt::format("{} is left out: {}", plan.traits.device, error.what())});
}

void Staffing::fall_back() {
  const std::string cause = first_failure_ ? first_failure_->what() : "";
  if (choice_ != "auto") fail(ErrorCode::kDevice, "no GPU starts: {}", cause);
  notes_ = {"no GPU is used: " + cause};
  plan_for_cpu();
}

}  // namespace gyre::detail
