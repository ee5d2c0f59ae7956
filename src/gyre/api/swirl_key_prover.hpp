#pragma once

#include <array>

#include "gyre/api/swirl_tables.hpp"

namespace gyre::detail {
struct KeyProverState;
}  // namespace gyre::detail

namespace gyre::swirl {

// OpenVM's transcript, as plain data. A fresh one is all zeros.
struct GYRE_API Sponge {
  std::array<uint32_t, 16> state{};
  uint32_t n_absorbed = 0;   // Upstream's `absorb_idx`.
  uint32_t n_unsampled = 0;  // Upstream's `sample_idx`.

  void observe(uint32_t value);
  uint32_t sample();

  bool operator==(const Sponge&) const = default;
};

// Of ProveOptions, all here read only `on_stage`, `stop_token` and `self_check`.

// Commits to one preprocessed or cached trace, or to all common traces by falling height.
GYRE_API Commitment commit_traces(const Device& device, const Params& params,
                                  std::span<const TraceView> traces,
                                  const ProveOptions& options = {});

struct KeyProof {
  std::string bytes;  // In OpenVM's codec.
  ProveReport report;
};

// Proves from a SWIRL key on one device, where its compiled constraints stay. `tables` has an entry
// for each of the key's. If they break it, the error is kUnsatisfied and says where.
class GYRE_API KeyProver : public detail::Handle<detail::KeyProverState> {
 public:
  KeyProver(Device device, const gyre::Key& key);

  KeyProof prove(std::span<const TableParts> tables, const ProveOptions& options = {}) const;

  // For a caller who has committed to the common traces, with equal heights in the key's order, and
  // has observed the statement. There is no self-check, and a failure leaves the sponge as it was.
  KeyProof finish(std::span<const TableParts> tables, const Commitment& common, Sponge& sponge,
                  const ProveOptions& options = {}) const;
};

}  // namespace gyre::swirl
