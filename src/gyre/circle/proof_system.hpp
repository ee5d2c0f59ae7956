#pragma once

// Circle's side of the public classes that need no device.

#include "gyre/circle/format/proof.hpp"
#include "gyre/circle/layout.hpp"
#include "gyre/circle/security.hpp"
#include "gyre/protocol/choice.hpp"

namespace gyre::circle {

gyre::Proof proof_file_of(Proof proof, const Security& security);
gyre::Key key_file_of(Key key, const Security& security);

// Refuses a key that is not this AIR's.
const Key& key_for(const protocol::AirState& air, const gyre::Key& key);

FixedValues fixed_values_of(const protocol::AirState& air);
// In the AIR's order.
std::vector<M31> public_elements(const protocol::AirState& air, const PublicValues& values);

// What a verified proof establishes. Nothing constrains a public value whose tables are all absent,
// so it is left out.
Statement proved_statement(const air::Definition& air, const Proof& proof,
                           const Security& security);

}  // namespace gyre::circle
