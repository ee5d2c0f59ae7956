#pragma once

// The operations of the same names in Ops, which move and mix blocks of rows.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::kernels {

// A run is cut into units of one word, or of four where all are aligned. Their number in a run and
// the runs' first count are rounded up to powers of two, which saves two divisions.
struct CopyJob {
  RegionCopy copy;
  uint32_t log_unit;
  uint32_t log_units;
  uint32_t log_runs;
};

inline constexpr uint32_t kUnitsInCopyThread = 4;
inline constexpr Kernel<JobList<CopyJob>> kCopyRegions{"gyre_blocks_copy"};

// A thread for each four rows of a block in each column. Neighbouring blocks of threads take the
// same rows for successive groups of outputs, so that the inputs leave memory once.
struct MixArgs {
  ConstMatrixView in;
  uint32_t log_block;
  const uint32_t* matrix;
  uint32_t log_groups;
  MatrixView out;
};

inline constexpr uint32_t kLogMixedAtOnce = 2;
inline constexpr Kernel<MixArgs> kMixM31{"gyre_blocks_mix_m31"};
inline constexpr Kernel<MixArgs> kMixBabyBear{"gyre_blocks_mix_baby_bear"};

// A thread for each cell.
struct ShiftArgs {
  ConstMatrixView sources;
  uint32_t log_rows;
  uint32_t first_row;
  int32_t steps;
  MatrixView out;
};

inline constexpr Kernel<ShiftArgs> kShiftRows{"gyre_blocks_shift"};

}  // namespace gyre::kernels
