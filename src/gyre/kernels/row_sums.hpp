#pragma once

// The interpreter of summed tapes. A value is four words: four rows of the base field, or one row
// of Quartic. A warp takes some rows of one job, so all jobs share a launch.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/sumcheck.hpp"

namespace gyre::kernels {

// An operand is one of these in its top two bits, and an index.
enum class Source : uint32_t { kAccumulator, kSlot, kColumn, kUniform };

inline constexpr uint32_t kSourceShift = 30;
inline constexpr uint32_t kNoSlot = ~0U;

enum class SumOpcode : uint32_t {
  kAdd,
  kSubtract,
  kSubtractFrom,
  kMultiply,
  kScale,   // By a uniform.
  kOutput,  // The operand is the output `destination`.
};

// An instruction that one load fetches. It sets the accumulator to `start`, and then works the
// operand into it.
struct alignas(16) SumStep {
  SumOpcode opcode;
  uint32_t destination;  // A slot that takes the result too, or kNoSlot.
  uint32_t start;
  uint32_t operand;
};

// A *segment* is a run of steps that needs no value from another, so it may go to a warp of its
// own.
struct SumJob {
  RowSum rows;
  const SumStep* steps;    // One more than the segments have may be read.
  const uint32_t* bounds;  // Of the segments.
  uint32_t n_segments;
  uint32_t n_points_at_once;  // It divides the number of points, and multiplies that of the slots.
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
inline constexpr uint32_t kMostPointsAtOnce = 3;

constexpr Kernel<RowSumArgs> row_sum_kernel(const char* name, uint32_t min_blocks) {
  return {name, 128, 128 * 16 * kMostSharedSlots, min_blocks};
}

// These two take one point at a time.
inline constexpr auto kSumAtPoints = row_sum_kernel("gyre_row_sums_at_points", 6);
inline constexpr auto kSumOnLines = row_sum_kernel("gyre_row_sums_on_lines", 8);
// A thread's points share the decoding of each step and the loads of each line, which are most of
// the work.
inline constexpr auto kSumAlongLines = row_sum_kernel("gyre_row_sums_along_lines", 5);

}  // namespace gyre::kernels
