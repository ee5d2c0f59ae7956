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

}  // namespace gyre::kernels
