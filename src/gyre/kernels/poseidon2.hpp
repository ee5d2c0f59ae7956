#pragma once

// The operations of the same names in SwirlOps. Each thread computes one hash.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/baby_bear.hpp"
#include "gyre/math/matrix_view.hpp"

namespace gyre::kernels {

struct HashCodewordArgs {
  ConstMatrixView codeword;
  uint32_t log_fold;
  MatrixView out;
};

inline constexpr Kernel<HashCodewordArgs> kHashCodeword{"gyre_poseidon2_codeword", 256, 0, 4};

struct HashHalvesArgs {
  ConstMatrixView children;
  MatrixView out;
};

inline constexpr Kernel<HashHalvesArgs> kHashHalves{"gyre_poseidon2_halves", 128, 0, 8};

struct WitnessArgs {
  BabyBear state[16];
  uint32_t position;
  uint32_t mask;
  uint64_t first;
  uint64_t* best;
};

inline constexpr Kernel<WitnessArgs> kFindWitness{"gyre_poseidon2_witness", 128, 0, 8};

}  // namespace gyre::kernels
