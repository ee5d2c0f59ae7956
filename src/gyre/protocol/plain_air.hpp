#pragma once

// From an AIR as written to the plain one that a proof is of. Most AIRs are their own.

#include "gyre/air/heights.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::protocol {

// Whether a table has fixed formulas, and a height that the prover chooses.
bool needs_heights(const AirState& air);

// `heights` is read only if the AIR needs it. Without limits nothing is lowered.
Air plain_air(const Air& air, const air::Heights& heights, std::optional<air::Degrees> limits);
// For a proof or a key that claims this. Heights that it does not give are taken to be absent.
Air plain_air(const Air& air, const Statement& claimed);

// For a part of the interface that takes the traces as they are, or the constraints too.
void require_whole_traces(const AirState& air, std::string_view what);
void require_plain(const AirState& air, std::string_view what);

}  // namespace gyre::protocol
