#pragma once

// The interpreter of row programs. A thread runs the steps on one row, and keeps its slots in
// shared memory. That bounds how many rows run at once, so a warp takes only what its program
// needs.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/row_step.hpp"

namespace gyre::kernels {

// A warp brings one step for each of its threads to shared memory at a time.
inline constexpr uint32_t kRowsInWarp = 32;
inline constexpr uint32_t kWordsInStep = sizeof(witness::Step) / sizeof(uint32_t);

GYRE_HD constexpr uint32_t words_of_warp(uint32_t n_slots) {
  return kRowsInWarp * (kWordsInStep + n_slots);
}

// A thread for each row, in whole warps.
struct RowProgramArgs {
  witness::RowFrame frame;
  const witness::Step* steps;
  uint32_t n_steps;
  uint32_t n_slots;
  const uint16_t* places;
  const witness::BoundArray* arrays;
  const uint32_t* parameters;
};

inline constexpr Kernel<RowProgramArgs> kRunRowProgram{"gyre_row_programs_run", 128,
                                                       4 * words_of_warp(witness::kMostSlots), 4};

}  // namespace gyre::kernels
