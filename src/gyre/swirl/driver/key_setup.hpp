#pragma once

// From an AIR to its key, and to the commitments to its fixed columns.

#include "gyre/swirl/driver/keyed_prover.hpp"
#include "gyre/swirl/format/files.hpp"

namespace gyre::swirl {

// What a Prover keeps between proofs under one key. It serves any heights.
struct KeySetup {
  std::shared_ptr<const Key> key;
  bool is_own = false;                           // Whether the key was made from the AIR.
  std::vector<std::optional<Commitment>> fixed;  // For each table that has fixed columns.
  std::optional<KeyedProver> prover;             // Empty until a proof needs it.
  air::Heights valid_heights;                    // The last that were checked against the key.
};

// Those of the options' key, or else those that their settings give for these heights.
Params params_for(const detail::AirState& air, const ProveOptions& options,
                  const air::Heights& heights);

// Both make the checks that are quick before they commit to anything.
KeySetup set_up_own_key(const runtime::Job& job, const Params& params, const air::Heights& heights);
KeySetup set_up_given_key(const runtime::Job& job, const gyre::Key& given);

}  // namespace gyre::swirl
