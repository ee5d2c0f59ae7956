#pragma once

// This header is not public.

#include <atomic>

#include "gyre/jobs/lanes.hpp"
#include "gyre/base/current_error.hpp"
#include "gyre/base/resource_share.hpp"
#include "gyre/jobs/placement.hpp"
#include "gyre/jobs/serial_thread.hpp"

namespace gyre::detail {

inline constexpr const char* kOpeningStage = "opening the device";

size_t bytes_of(const Traces& traces);
void require_not_stopped(const std::stop_token& stop);

// One device's part in a batch. Several threads call it at once, and their jobs overlap: one is
// uploaded while others are proved, and each is verified after it has left the device.
class BatchWorker {
 public:
  BatchWorker(const jobs::WorkerPlan& plan, const DeviceOptions& options);

  const std::string& description() const { return description_; }
  const std::vector<std::string>& notes() const { return notes_; }

  // The report's stages include the upload and the self-check, by the host's clock.
  ProveResult prove(const Air& air, const Traces& traces, const ProveOptions& options);

  // Proves and verifies a small job that is known to be good, so an error is the device's.
  void check_health();

  // Does `work` as a stage of a job: the job is told and may stop, and an error says where it
  // arose.
  template <class Work>
  auto in_stage(const std::string& stage, const ProveOptions& options, const Work& work) const {
    try {
      const ScopedShare share(share_now());
      if (options.on_stage) options.on_stage(stage);
      require_not_stopped(options.stop_token);
      return work();
    } catch (...) {
      throw current_error().at(stage, name_);
    }
  }

 private:
  struct Unchecked {
    ProveResult result;
    Key key;
  };

  // The worker's part of the host, less the traces that it holds.
  ResourceShare share_now() const;
  // That, less room on the CPU for reading the next job, which is taken to be like this one.
  ResourceShare share_while_reading(const Traces& traces) const;
  static Unchecked prove_unchecked(const Prover& prover, const Traces& traces,
                                   const ProveOptions& options);
  Prover prover_in(Lane& lane, const Air& air, const Traces& traces,
                   const ProveOptions& options) const;
  Unchecked prove_in_lane(Lane& lane, const Air& air, const Traces& traces,
                          const ProveOptions& options);
  Unchecked prove_alone(const Air& air, const Traces& traces, const ProveOptions& options);
  Unchecked prove_on_device(const Air& air, const Traces& traces, const ProveOptions& options);

  std::string name_;
  std::string description_;
  std::vector<std::string> notes_;
  jobs::WorkerPlan plan_;
  std::atomic<size_t> held_trace_bytes_ = 0;
  Lanes lanes_;
  // It does all the work that takes many cores. Uploads then take turns at the link's full speed,
  // and there is one OpenMP team: with more threads than cores, OpenMP sleeps at every barrier.
  jobs::SerialThread feeder_;
};

}  // namespace gyre::detail
