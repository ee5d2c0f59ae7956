#pragma once

// The one place that chooses between the protocols. The functions are inline so that a verifier,
// which never asks for a driver, links none.

#include "gyre/protocol/proof_system.hpp"

namespace gyre {
namespace runtime {
class Driver;
}  // namespace runtime

namespace shard {
class Rank;
}  // namespace shard

namespace circle {
const protocol::ProofSystem& proof_system();
const runtime::Driver& driver();
std::vector<gyre::Digest> fixed_roots(shard::Rank& rank, const detail::AirState& plain,
                                      const Statement& claimed);
}  // namespace circle

namespace swirl {
const protocol::ProofSystem& proof_system();
const runtime::Driver& driver();
std::vector<gyre::Digest> fixed_roots(shard::Rank& rank, const detail::AirState& plain,
                                      const Statement& claimed);
}  // namespace swirl

inline const protocol::ProofSystem& proof_system_of(Protocol protocol) {
  return protocol == Protocol::kSwirl ? swirl::proof_system() : circle::proof_system();
}

inline const runtime::Driver& driver_of(Protocol protocol) {
  return protocol == Protocol::kSwirl ? swirl::driver() : circle::driver();
}

// For protocol::FixedRoots. It is no part of a driver, so that a verifier can commit to the fixed
// columns without linking the runtime.
inline std::vector<Digest> fixed_roots_on(shard::Rank& rank, const detail::AirState& plain,
                                          const Statement& claimed) {
  return plain.system.traits.protocol == Protocol::kSwirl
             ? swirl::fixed_roots(rank, plain, claimed)
             : circle::fixed_roots(rank, plain, claimed);
}

}  // namespace gyre
