#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/api/device.hpp"
#include "gyre/api/proof.hpp"
#include "gyre/base/stage.hpp"

namespace gyre {

// A table's groups of cached columns, committed to under SWIRL. They stay on the device.
class GYRE_API CachedColumns : public detail::Handle<const detail::CachedState> {
 public:
  using Handle::Handle;

  std::vector<Digest> roots() const;
};

struct ProveOptions {
  // Only those of the AIR's protocol are read.
  circle::Settings circle{.n_queries = circle::kEnoughQueries};
  swirl::Settings swirl;
  // Its settings replace those above, and the AIR, heights and fixed columns must be its own.
  std::optional<Key> key;
  // These stand for the cached columns of their tables' traces, which are then not read.
  std::vector<CachedColumns> cached;
  // Verifies the proof before returning it, which catches a fault of the hardware, and checks that
  // the buses balance over the integers, of which a proof knows only the residues.
  bool self_check = true;
  // Called on the proving thread as each stage begins. What it throws ends the proof.
  std::function<void(std::string_view stage)> on_stage;
  // Checked as each stage begins. Once a stop is requested, the call throws kCancelled.
  std::stop_token stop_token;
  // As `"secret": false` in the AIR: the proof may give the traces away.
  bool reveal = false;
};

struct ProveReport {
  std::string device;
  uint32_t n_ranks = 1;
  // Of the fullest rank, less the caller's traces and the CUDA context.
  size_t peak_bytes = 0;
  // In order of first appearance. Stages of one name are added up.
  std::vector<StageTime> stages;
  // Pieces of constraints that a GPU interpreted because their compiled code was not there.
  size_t n_interpreted_pieces = 0;
  // Each occurrence of a stage, and each upload. Those of one stream are in order.
  std::vector<StreamSpan> spans;
  MemoryTier tier = MemoryTier::kResident;
  size_t spilled_bytes = 0;  // The most that a rank kept off its device.
  // By stage, what all the ranks sent to each other.
  std::map<std::string, uint64_t> sent_bytes;
  // Of the self-check: counts beyond their weights.
  std::vector<std::string> warnings;
};

struct ProveResult {
  Proof proof;
  ProveReport report;
};

// Proves one AIR on one device. Its fixed columns' commitment and its compiled constraints stay on
// the device for as long as the settings stay the same, and under Circle the heights.
class GYRE_API Prover : public detail::Handle<detail::ProverState> {
 public:
  Prover(Device device, const Air& air);

  // If the traces break the AIR it throws kUnsatisfied, with the failures that `check` finds.
  ProveResult prove(const Traces& traces, const ProveOptions& options = {}) const;

  // Uses only the traces' heights. Where the AIR gives them all, the traces may be empty.
  Key make_key(const Traces& traces, const ProveOptions& options = {}) const;

  // For later proofs on this device with the same settings, stacked height included.
  CachedColumns commit_cached(const Traces& traces, const std::string& table,
                              const ProveOptions& options = {}) const;
};

}  // namespace gyre
