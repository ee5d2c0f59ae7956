#pragma once

// SwirlOps::hash_crown.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::kernels {

// A block for each node that lies `n_levels` above the layer of 2^log_nodes, and four threads for
// each hash.
struct HashCrownArgs {
  MatrixView heap;
  uint32_t log_nodes;
  uint32_t n_levels;
};

inline constexpr uint32_t kMostLevelsInLaunch = 7;
inline constexpr Kernel<HashCrownArgs> kHashCrown{"gyre_crowns_hash", 2 << kMostLevelsInLaunch};

}  // namespace gyre::kernels
