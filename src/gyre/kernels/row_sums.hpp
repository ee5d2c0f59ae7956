#pragma once

// The interpreter of summed tapes. A value is four words: four rows of the base field, or one row
// of Quartic. A warp takes some rows of one job at one point, so all jobs share a launch.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/instruction.hpp"
#include "gyre/math/sumcheck.hpp"

namespace gyre::kernels {

// An operand is one of these in its top two bits, and an index.
enum class Source : uint32_t { kLastResult, kSlot, kColumn, kUniform };

inline constexpr uint32_t kSourceShift = 30;
inline constexpr uint32_t kNoSlot = ~0U;

// An instruction that one load fetches. Only `right` may be the uniform factor of a product.
struct alignas(16) SumStep {
  tape::Opcode opcode;
  uint32_t destination;  // kNoSlot if only the last result is read.
  uint32_t left;
  uint32_t right;
};

struct SumJob {
  RowSum rows;
  const SumStep* steps;  // One more may be read.
  size_t n_steps;
};

// Any number of blocks, with 16 shared bytes for each thread and shared slot.
struct RowSumArgs {
  JobList<SumJob> jobs;
  size_t n_tasks;
  uint32_t n_shared_slots;
  uint32_t* other_slots;  // By slot and thread.
  uint64_t* totals;
};

inline constexpr uint32_t kMostSharedSlots = 24;
inline constexpr Kernel<RowSumArgs> kSumAtPoints{"gyre_row_sums_at_points", 128,
                                                 128 * 16 * kMostSharedSlots, 6};
inline constexpr Kernel<RowSumArgs> kSumOnLines{"gyre_row_sums_on_lines", 128,
                                                128 * 16 * kMostSharedSlots, 8};

}  // namespace gyre::kernels
