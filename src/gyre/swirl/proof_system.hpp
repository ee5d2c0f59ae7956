#pragma once

// SWIRL's side of the public classes that need no device.

#include "gyre/protocol/choice.hpp"
#include "gyre/swirl/format/files.hpp"

namespace gyre::swirl {

gyre::Proof proof_file_of(ProofFile file, std::string room);
gyre::Key key_file_of(KeyFile file);

// Both refuse a key of the other protocol, and the second one that Gyre made for another AIR.
const KeyFile& contents_of(const gyre::Key& key);
const KeyFile& key_for(const protocol::AirState& air, const gyre::Key& key);

// Refuses a key whose shape or constraints are not the AIR's.
void require_agreement(const protocol::AirState& air, const gyre::Key& key);

// Refuses fixed columns that are too much work for a verifier without a key.
void require_affordable(const air::Definition& air, const Key& key);

}  // namespace gyre::swirl
