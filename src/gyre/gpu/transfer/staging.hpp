#pragma once

#include <cstdint>

#include "gyre/air/traces/trace_layout.hpp"

namespace gyre::gpu {

// All cores copy the words [first, first + count) of a trace's runs, as if those had no gaps.
// Returns the greatest.
uint32_t stage(const TraceView& trace, size_t first, size_t count, uint32_t* to);

}  // namespace gyre::gpu
