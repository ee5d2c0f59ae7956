// Stands for this folder in a build that lacks its libraries.

#include "gyre/base/fail.hpp"
#include "gyre/jobs/fleet/fleet.hpp"

namespace gyre::jobs {
namespace {

[[noreturn]] void refuse() {
  fail_input("this build has no queue; install libnats and prometheus-cpp, and build it again");
}

}  // namespace

std::unique_ptr<Executor> queue_executor(const std::string& /*url*/, JobKind& /*kind*/,
                                         const JobFile& /*file*/, const Log& /*log*/) {
  refuse();
}

void cancel_jobs(const std::string& /*url*/, JobKind& /*kind*/, const JobFile& /*file*/,
                 const Log& /*log*/) {
  refuse();
}

void run_fleet_worker(JobKind& /*kind*/, const FleetWorkerOptions& /*options*/,
                      const std::atomic<bool>& /*drains*/) {
  refuse();
}

}  // namespace gyre::jobs
