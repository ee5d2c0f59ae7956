#pragma once

// A trace is mostly flags and limbs, so a *run* of a column's cells is kept in only as many bits a
// cell as its greatest cell needs.

#include <cstddef>
#include <cstdint>

#include "gyre/math/portable.hpp"

namespace gyre {

// Where a run lies among packed words, and how many bits each cell takes. With n words for the run,
// word i holds its cells i, i + n, i + 2n and so on, from the lowest bits up.
struct PackedRun {
  static constexpr uint32_t kWordsInLine = 16;
  static constexpr uint32_t kWordsInEntry = 2;

  // A list of these *entries* goes before the runs' words, and takes whole cache lines.
  static constexpr size_t words_for_entries(size_t n_runs) {
    return (kWordsInEntry * n_runs + kWordsInLine - 1) / kWordsInLine * kWordsInLine;
  }

  uint32_t first_word;
  uint32_t n_bits;  // With none, the run has no words.

  // Whole lines, unless the run is shorter than one.
  GYRE_HD uint32_t n_words(uint32_t n_cells) const {
    if (n_bits == 0 || n_cells < kWordsInLine) return n_cells;
    const uint32_t cells_in_line = 32 / n_bits * kWordsInLine;
    return (n_cells + cells_in_line - 1) / cells_in_line * kWordsInLine;
  }
};

static_assert(sizeof(PackedRun) == PackedRun::kWordsInEntry * sizeof(uint32_t));

}  // namespace gyre
