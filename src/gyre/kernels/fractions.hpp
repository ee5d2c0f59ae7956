#pragma once

// The operations on LogUp's tree in SwirlOps. Those for large layers have a kernel for each form.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/fraction_grid.hpp"

namespace gyre::kernels {

// A thread for each two parents.
struct AddFractionsArgs {
  FractionsView children;
  PlanesView parents;
};

// Any number of blocks, each of which writes two totals. A thread keeps one low weight throughout.
struct FractionRoundArgs {
  FractionRound round;
  BabyBear* totals;
};

struct LayerKernels {
  Kernel<AddFractionsArgs> add;
  Kernel<FractionRoundArgs> sum;
  // These sum too, with two threads for each group and an even number of blocks. The second is only
  // for the forms that `most_bound_in_round` allows.
  Kernel<FractionRoundArgs> bind_once;
  Kernel<FractionRoundArgs> bind_twice;
};

constexpr LayerKernels layer_kernels(const char* add, const char* sum, const char* bind_once,
                                     const char* bind_twice = nullptr) {
  constexpr uint32_t kThreads = 1U << kLogLowGroups;
  constexpr uint32_t kBytes = kThreads / 32 * 2 * sizeof(Quartic);
  return {{add, 256, 0, 3},
          {sum, kThreads, kBytes, 2},
          {bind_once, kThreads, kBytes, 3},
          {bind_twice, kThreads, kBytes, 3}};
}

inline constexpr LayerKernels kOnNodes = layer_kernels(
    "gyre_fractions_add_nodes", "gyre_fractions_sum_nodes", "gyre_fractions_bind_nodes");
inline constexpr LayerKernels kOnLeaves =
    layer_kernels("gyre_fractions_add_leaves", "gyre_fractions_sum_leaves",
                  "gyre_fractions_bind_leaves", "gyre_fractions_bind_leaves_twice");
inline constexpr LayerKernels kOnParents =
    layer_kernels("gyre_fractions_add_parents", "gyre_fractions_sum_parents",
                  "gyre_fractions_bind_parents", "gyre_fractions_bind_parents_twice");
inline constexpr LayerKernels kOnGrandparents =
    layer_kernels("gyre_fractions_add_grandparents", "gyre_fractions_sum_grandparents",
                  "gyre_fractions_bind_grandparents");

// Two threads for each node of the result.
inline constexpr Kernel<FractionBinding> kBindVariables{"gyre_fractions_bind_variables", 128};

// Blocks add their words to `sums`. The last to finish moves them to the host, and leaves zeros for
// the next launch. That spares a short kernel one before it and a copy after it.
struct Tally {
  uint64_t* sums;
  uint64_t* n_finished;
  BabyBear* totals;
};

// Any number of blocks. Each binds some groups into shared memory, where a thread takes one point.
struct FractionGridArgs {
  FractionBinding binding;
  FractionGrid grid;
  Tally tally;
};

inline constexpr uint32_t kGridThreads = 3 * n_grid_points(kMostGridVariables);
inline constexpr uint32_t kMostGridNodes = kGridThreads / 3 * 4;  // For one variable.
inline constexpr Kernel<FractionGridArgs> kSumGrid{"gyre_fractions_sum_grid", 256,
                                                   kMostGridNodes * sizeof(Fraction), 2};

}  // namespace gyre::kernels
