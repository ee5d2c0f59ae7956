#pragma once

// What `check` and the provers ask of the traces' values. This header is not public.

#include "gyre/api/check.hpp"
#include "gyre/api/prover.hpp"

namespace gyre::detail {

// As `check`, but it takes only a SWIRL key's constraints, and not what else a key pins.
CheckReport check_traces(const Air& air, const Traces& traces, const std::optional<Key>& key);

// Throws what a proof under this key would, of the heights and the fixed columns. It commits to
// those on the CPU.
void require_key_fits(const Air& air, const Traces& traces, const Key& key);

// For traces that have been proved, so that their buses balance modulo the prime: throws
// kUnsatisfied unless they do over the integers. Returns the warnings about counts. `device` is
// that of the traces that are on a GPU.
std::vector<std::string> require_integer_balance(const Air& air, const Traces& traces,
                                                 const ProveOptions& options,
                                                 const Device* device = nullptr);

}  // namespace gyre::detail
