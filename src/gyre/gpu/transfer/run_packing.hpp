#pragma once

// The host's side of kernels::PackedRun, in the widest vectors that the processor has.

#include <cstdint>
#include <span>

namespace gyre::gpu {

// A run's length is a power of two. If it fills a line, `words` must start at one.
uint32_t bits_needed(std::span<const uint32_t> cells);
void pack_run(std::span<const uint32_t> cells, uint32_t n_bits, std::span<uint32_t> words);

}  // namespace gyre::gpu
