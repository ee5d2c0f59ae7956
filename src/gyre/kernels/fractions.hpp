#pragma once

// The operations on LogUp's tree in SwirlOps. Each has a kernel for leaves and one for other nodes.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/fractions.hpp"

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

}  // namespace gyre::kernels
