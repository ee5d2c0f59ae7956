#pragma once

// Kernels that bring a trace into the engine's form, and that gather a proof's openings.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/matrix_view.hpp"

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

// Where a run of cells lies among packed words, and how many bits each cell takes. With n words for
// the run, word i holds its cells i, i + n, i + 2n and so on, from the lowest bits up.
struct PackedRun {
  static constexpr uint32_t kWordsInLine = 16;

  uint32_t first_word;
  uint32_t n_bits;

  // Whole lines, unless the run is shorter than one.
  GYRE_HD uint32_t n_words(uint32_t n_cells) const {
    if (n_bits == 0 || n_cells < kWordsInLine) return n_cells;
    const uint32_t cells_in_line = 32 / n_bits * kWordsInLine;
    return (n_cells + cells_in_line - 1) / cells_in_line * kWordsInLine;
  }
};

// A block for each run. A cell that is M31's modulus becomes zero.
struct UnpackArgs {
  const PackedRun* runs;
  const uint32_t* words;  // A run of no bits has none.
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

struct GatherArgs {
  const GatherItem* items;
  size_t n_items;
  uint32_t* out;
};

inline constexpr uint32_t kThreadsPerGatherItem = 8;
inline constexpr Kernel<GatherArgs> kGather{"gyre_transfers_gather"};

}  // namespace gyre::kernels
