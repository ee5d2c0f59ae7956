#pragma once

// The one place that chooses between the protocols. The functions are inline so that a verifier,
// which never asks for a driver, links none.

#include "gyre/protocol/proof_system.hpp"

namespace gyre {
namespace runtime {
class Driver;
}  // namespace runtime

namespace circle {
const protocol::ProofSystem& proof_system();
const runtime::Driver& driver();
}  // namespace circle

namespace swirl {
const protocol::ProofSystem& proof_system();
const runtime::Driver& driver();
}  // namespace swirl

inline const protocol::ProofSystem& proof_system_of(Protocol protocol) {
  return protocol == Protocol::kSwirl ? swirl::proof_system() : circle::proof_system();
}

inline const runtime::Driver& driver_of(Protocol protocol) {
  return protocol == Protocol::kSwirl ? swirl::driver() : circle::driver();
}

}  // namespace gyre
