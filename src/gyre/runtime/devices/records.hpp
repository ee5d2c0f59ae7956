#pragma once

// How `make scaling` asks any program for a record or a replay (comm/replay.hpp) of a device with
// several ranks. docs/internals/benchmarks.md describes the two variables.

#include <optional>
#include <string_view>

#include "gyre/runtime/devices/team.hpp"

namespace gyre::runtime {

// Heeds $GYRE_RECORD. The team has not worked yet.
void record_if_asked(Team& team);

// Heeds $GYRE_REPLAY, and returns the one rank that then stands for all.
std::optional<Team::Member> replay_if_asked(std::string_view choice, const DeviceOptions& options);

}  // namespace gyre::runtime
