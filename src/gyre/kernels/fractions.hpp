#pragma once

// The operations on LogUp's tree in SwirlOps. Those for large layers have a kernel for leaves and
// one for other nodes.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/fraction_grid.hpp"

namespace gyre::kernels {

// A thread for each two parents.
struct AddFractionsArgs {
  FractionsView children;
  PlanesView parents;
};

inline constexpr Kernel<AddFractionsArgs> kAddLeaves{"gyre_fractions_add_leaves", 256, 0, 3};
inline constexpr Kernel<AddFractionsArgs> kAddNodes{"gyre_fractions_add_nodes", 256, 0, 3};

// Any number of blocks, each of which writes two totals. A thread keeps one low weight throughout.
struct FractionRoundArgs {
  FractionRound round;
  BabyBear* totals;
};

constexpr Kernel<FractionRoundArgs> fraction_round_kernel(const char* name) {
  return {name, 1U << kLogLowGroups, 8 * 2 * 16, 2};
}

inline constexpr auto kSumLeaves = fraction_round_kernel("gyre_fractions_sum_leaves");
inline constexpr auto kSumNodes = fraction_round_kernel("gyre_fractions_sum_nodes");
inline constexpr auto kBindLeaves = fraction_round_kernel("gyre_fractions_bind_leaves");
inline constexpr auto kBindNodes = fraction_round_kernel("gyre_fractions_bind_nodes");

// A thread for each node of the result.
inline constexpr Kernel<FractionBinding> kBindVariables{"gyre_fractions_bind_variables", 128};

// Any number of blocks. A thread keeps to one point, so neighbours read the same nodes.
struct FractionGridArgs {
  FractionGrid grid;
  uint64_t* totals;
};

inline constexpr uint32_t kGridThreads = 3 * n_grid_points(kMostGridVariables);
inline constexpr Kernel<FractionGridArgs> kSumGrid{"gyre_fractions_sum_grid", 256, 256 * 16, 2};

}  // namespace gyre::kernels
