#pragma once

// The host's part of an upload: filling pinned chunks, in the widest vectors that the processor
// has.

#include <cstdint>
#include <span>
#include "gyre/air/traces/trace_layout.hpp"

namespace gyre::gpu {

// All cores copy the words [first, first + count) of a trace's runs, counted as if the runs had no
// gaps. Returns the greatest word.
uint32_t stage(const TraceView& trace, size_t first, size_t count, uint32_t* to);

// These make a kernels::PackedRun of some cells, whose number is a power of two. If they fill a
// cache line, `words` must start at one.
uint32_t bits_needed(std::span<const uint32_t> cells);
void pack_run(std::span<const uint32_t> cells, uint32_t n_bits, std::span<uint32_t> words);

}  // namespace gyre::gpu
