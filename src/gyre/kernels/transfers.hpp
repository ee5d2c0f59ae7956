#pragma once

// Kernels that bring a trace into the engine's form, and that gather a proof's openings.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/matrix_view.hpp"
#include "gyre/math/packed_run.hpp"
#include "gyre/math/word_run.hpp"

namespace gyre::kernels {

// Copies a trace of any layout and row order into a matrix.
struct ArrangeArgs {
  const uint32_t* in;
  size_t row_stride;
  size_t column_stride;
  bool reorders;  // To stored order.
  bool converts;  // To words of BabyBear. Never both.
  MatrixView out;
};

// A thread for each cell. Right for every trace, and fast if it needs no more than copying.
inline constexpr Kernel<ArrangeArgs> kArrangeCells{"gyre_transfers_arrange_cells"};

// A thread for each four cells, of aligned columns that keep their order.
inline constexpr Kernel<ArrangeArgs> kCopyColumns{"gyre_transfers_copy_columns"};

// A block for each 1,024 cells, which go through shared memory so that both sides are coalesced.
inline constexpr uint32_t kLogArrangedTile = 10;
// Column-major in execution order, of at least a tile.
inline constexpr Kernel<ArrangeArgs> kReorderColumns{"gyre_transfers_reorder_columns", 256,
                                                     32 * 33 * 4};
// Row-major, of at least 32 rows. A tile has 32 rows and 32 columns, or as many as remain.
inline constexpr Kernel<ArrangeArgs> kTransposeRows{"gyre_transfers_transpose_rows", 256,
                                                    32 * 33 * 4};

// A block for each run. A cell that is M31's modulus becomes zero.
struct UnpackArgs {
  const PackedRun* runs;
  const uint32_t* words;
  uint32_t log_run;
  size_t first_cell;  // Counted down one column after another.
  MatrixView out;
};

inline constexpr Kernel<UnpackArgs> kUnpack{"gyre_transfers_unpack"};

// A thread for each word of some runs.
struct FindUnreducedArgs {
  const uint32_t* in;
  size_t n_runs;
  size_t length;
  size_t stride;
  uint32_t modulus;
  uint64_t* first;  // The least run·length + position whose word is not below the modulus.
};

// What `first` holds before the launch, and still holds if every word is below the modulus.
inline constexpr uint64_t kAllReduced = ~uint64_t{0};
inline constexpr Kernel<FindUnreducedArgs> kFindUnreduced{"gyre_transfers_find_unreduced"};

// A thread for each word.
struct ClearArgs {
  uint32_t* words;
  size_t count;
};

inline constexpr Kernel<ClearArgs> kClear{"gyre_transfers_clear"};

struct GatherItem {
  WordRun run;
  size_t destination;
};

// 2^log_item_threads threads for each item, and at most a block.
struct GatherArgs {
  const GatherItem* items;
  size_t n_items;
  uint32_t log_item_threads;
  uint32_t* out;
};

inline constexpr Kernel<GatherArgs> kGather{"gyre_transfers_gather"};

}  // namespace gyre::kernels
