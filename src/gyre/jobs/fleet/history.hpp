#pragma once

#include "gyre/jobs/files/executor.hpp"

namespace gyre::jobs {

// What the earlier deliveries of a job came to. The queue keeps it, since workers come and go.
struct History {
  struct Failure {
    std::string worker;
    Outcome outcome;
  };

  std::string holder;  // The delivery that may write.
  uint64_t n_handed_back = 0;
  uint64_t n_vain_calls = 0;  // Roll calls in a row that found no worker to fit it.
  std::vector<Failure> failures;

  // Anything but a history gives an empty one.
  static History of(const Json& json);
  Json json() const;

  // Null if there is none.
  const Outcome* failure_on(const std::string& worker) const;
  bool has_failed_on(const std::string& worker) const { return failure_on(worker) != nullptr; }
  // Of the deliveries before this one, those that their workers neither ended nor handed back.
  uint64_t n_lost(uint64_t delivery_number) const;
  // `latest`, or if it is no verdict on the job the first failure, with all attempts and faults. If
  // it is a failure, it is among `failures`.
  Outcome summed_up(const Outcome& latest, uint64_t delivery_number) const;
};

}  // namespace gyre::jobs
