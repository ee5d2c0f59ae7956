#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace gyre {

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

}  // namespace gyre
