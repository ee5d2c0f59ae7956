#pragma once

// Between a PackedRun and its cells, whose number is a power of two.

#include <span>

#include "gyre/math/packed_run.hpp"

namespace gyre::packed {

uint32_t bits_needed(std::span<const uint32_t> cells);
// If the cells fill a cache line, `words` must start at one.
void pack_run(std::span<const uint32_t> cells, uint32_t n_bits, std::span<uint32_t> words);
// The run's first word is counted from `words`.
void unpack_run(PackedRun run, const uint32_t* words, std::span<uint32_t> cells);

}  // namespace gyre::packed
