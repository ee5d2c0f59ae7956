#pragma once

// Many independent proofs over many devices: see docs/guide/batch.md.

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/api/prover.hpp"
#include "gyre/base/error.hpp"

namespace gyre {

namespace detail {
struct WorkersState;
}

struct WorkerOptions {
  DeviceOptions device;
  // By default one for each GPU, or for each group of GPUs that a proof's ranks take.
  std::optional<uint32_t> n_workers;
  // The most jobs that a worker's device holds at once, if they fit its memory together. By default
  // 4 on a GPU, and 1 on the CPU, with several ranks, or with a limit on memory.
  std::optional<uint32_t> n_lanes;
};

// Devices that are open for batches. Their twiddles, compiled kernels and latest keys stay loaded
// from one batch to the next. Threads may share them.
class GYRE_API Workers : public detail::Handle<detail::WorkersState> {
 public:
  using Handle::Handle;

  // "auto", "cpu", "gpu" for all of them, or a list like "gpu:0,2". A GPU that fails to start is
  // left out unless it is listed. Only "auto" falls back to the CPU.
  static Workers open(std::string_view choice = "auto", const WorkerOptions& options = {});

  // Each worker's device.
  std::vector<std::string> names() const;
  // What was left out, and anything that makes them slower than they could be.
  const std::vector<std::string>& notes() const;
};

struct BatchJob {
  std::string id;
  Air air;
  Traces traces;  // In host memory.
  // If it is set, it gives the traces instead, on a worker's thread and anew for each attempt.
  std::function<Traces()> make_traces;
  // Every proof is verified, whatever `self_check` says. `cached` belongs to one device, so it must
  // be empty. `on_stage` is called on the workers' threads.
  ProveOptions options;
};

struct JobResult {
  std::string id;
  // A result has a proof or an error. After faults, the error is that of the first fault.
  std::optional<Proof> proof;
  std::optional<Error> error;
  ProveReport report;
  uint32_t n_attempts = 0;
  std::vector<Error> faults;  // Of the attempts that failed through no fault of the job.
};

// How a batch's jobs are shared among its workers. Every schedule passes over a worker whose memory
// is smaller than a job's traces. All but the first choose a job's worker in advance.
enum class Schedule {
  kDynamic,     // A worker with room takes the next job.
  kRoundRobin,  // Each worker in turn.
  kWeighted,    // Shares in proportion to speed.
  kMemory,      // Shares in proportion to free memory.
};

struct BatchOptions {
  Schedule schedule = Schedule::kDynamic;
  // Called in the jobs' order, on one thread, as soon as a result is due. What it throws ends the
  // batch.
  std::function<void(const JobResult&)> on_result;
  // Once a stop is requested, the jobs that are left fail with kCancelled.
  std::stop_token stop_token;
};

struct WorkerLoad {
  std::string device;
  size_t n_proofs = 0;
  size_t n_faults = 0;  // Attempts that it failed through no fault of the job.
  double busy_ms = 0;   // While it held at least one job.
  bool is_retired = false;
};

struct BatchReport {
  double ms = 0;  // From the first job's arrival to the last one's end.
  size_t n_proofs = 0;
  size_t n_failures = 0;
  size_t n_retries = 0;
  std::vector<WorkerLoad> loads;

  double proofs_per_second() const {
    return n_proofs == 0 ? 0 : 1000 * static_cast<double>(n_proofs) / ms;
  }
};

struct BatchResult {
  std::vector<JobResult> jobs;  // In the jobs' order.
  BatchReport report;
};

// A job's failure is its result, and is not thrown.
GYRE_API BatchResult prove_batch(const Workers& workers, std::span<const BatchJob> jobs,
                                 const BatchOptions& options = {});

}  // namespace gyre
