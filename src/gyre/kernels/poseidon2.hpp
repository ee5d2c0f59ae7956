#pragma once

// The operations of the same names in SwirlOps. Each thread computes one hash, except in a crown.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/baby_bear.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::kernels {

struct HashCodewordArgs {
  ConstMatrixView codeword;
  uint32_t log_fold;
  MatrixView out;
};

struct HashHalvesArgs {
  ConstMatrixView children;
  MatrixView out;
};

struct WitnessArgs {
  BabyBear state[16];
  uint32_t position;
  uint32_t mask;
  uint64_t first;
  uint64_t* best;
};

struct Poseidon2Kernels {
  Kernel<HashCodewordArgs> codeword;
  Kernel<HashHalvesArgs> halves;
  Kernel<WitnessArgs> witness;
};

inline constexpr Poseidon2Kernels kInIntegers{{"gyre_poseidon2_codeword", 256, 0, 4},
                                              {"gyre_poseidon2_halves", 128, 0, 8},
                                              {"gyre_poseidon2_witness", 128, 0, 8}};

// See poseidon2_doubles.cuh. With more registers the compiler interleaves more, and adds moves.
inline constexpr Poseidon2Kernels kInDoubles{{"gyre_poseidon2_doubles_codeword", 128, 0, 10},
                                             {"gyre_poseidon2_doubles_halves", 128, 0, 10},
                                             {"gyre_poseidon2_doubles_witness", 128, 0, 10}};

// A block for each node that lies `n_levels` above the layer of 2^log_nodes, and a crew of threads
// for each hash: see poseidon2_crews.cuh.
struct HashCrownArgs {
  MatrixView heap;
  uint32_t log_nodes;
  uint32_t n_levels;
};

inline constexpr uint32_t kMostLevelsInLaunch = 7;
inline constexpr Kernel<HashCrownArgs> kHashCrown{"gyre_poseidon2_crown", 2 << kMostLevelsInLaunch};

}  // namespace gyre::kernels
