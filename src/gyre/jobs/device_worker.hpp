#pragma once

#include <atomic>

#include "gyre/base/fail.hpp"
#include "gyre/base/threads.hpp"
#include "gyre/jobs/lanes.hpp"
#include "gyre/jobs/placement.hpp"

namespace gyre::runtime {
struct UncheckedResult;
}  // namespace gyre::runtime

namespace gyre::jobs {

// The worker that has the device in this process. Several threads call it at once, and their jobs
// overlap: one is uploaded while others are proved, and each is verified after it has left its
// lane.
class DeviceWorker {
 public:
  using ReadingTurn = std::unique_lock<std::mutex>;

  DeviceWorker(const WorkerSpec& spec, const DeviceOptions& options);
  ~DeviceWorker();

  const std::string& description() const { return description_; }
  const std::vector<std::string>& notes() const { return notes_; }

  // On the CPU, traces take the same memory as proofs. So a job waits for this before it reads its
  // traces, and hands it to `prove`, which keeps it unless the planner finds room for more traces
  // of that size beside the proof. On a GPU nobody waits.
  ReadingTurn await_reading_turn();

  // The report's stages include the upload and the self-check, by the host's clock.
  ProveResult prove(const Air& air, const Traces& traces, const ProveOptions& options,
                    ReadingTurn turn = {});

  // Proves and verifies a small job that is known to be good, so an error is the device's.
  void check_health();

  // Does `work` as a stage of a job: the options' `on_stage` and `stop_token` are heeded, and an
  // error gains the names of the stage and the device.
  template <class Work>
  auto in_stage(Stage stage, const ProveOptions& options, const Work& work) const {
    try {
      const ScopedShare share(share_now());
      if (options.on_stage) options.on_stage(stage_name(stage));
      if (options.stop_token.stop_requested())
        fail(ErrorCode::kCancelled, "the work was cancelled");
      return work();
    } catch (...) {
      throw current_error().at(std::string(stage_name(stage)), spec_.traits.device);
    }
  }

 private:
  struct Feeder;
  struct Job;

  // The worker's part of the host, less the traces that it holds.
  ResourceShare share_now() const;
  ResourceShare share_for_proof(const Job& job) const;
  Prover prover_in(Lane& lane, const Job& job) const;
  runtime::UncheckedResult prove_on_device(Job& job);
  runtime::UncheckedResult prove_beside_others(Lane& lane, const Job& job);
  runtime::UncheckedResult prove_alone(Lane& lane, const Job& job);

  WorkerSpec spec_;
  std::string description_;
  std::vector<std::string> notes_;
  std::atomic<size_t> held_trace_bytes_ = 0;
  std::mutex reading_;
  Lanes lanes_;
  std::unique_ptr<Feeder> feeder_;
};

}  // namespace gyre::jobs
