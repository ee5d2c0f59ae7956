#pragma once

// The kernels of Circle's Merkle trees and grinding. hashing.cuh has their bodies, and each hash
// has a .cu file that instantiates them.

#include "gyre/kernels/launch.hpp"
#include "gyre/math/row_pass.hpp"

namespace gyre::kernels {

// A thread for each row of `out`. As Ops::hash_layer.
struct LayerArgs {
  ConstMatrixView children;
  MatrixView out;
  bool reduces;
};

// A block of threads climbs each subtree of `n_levels` levels, from the level of 2^log_nodes nodes.
// That wastes threads, but saves the launches where levels are too small to fill the device.
struct SubtreeArgs {
  MatrixView heap;
  uint32_t log_nodes;
  uint32_t n_levels;
  bool reduces;
  uint32_t n_roots;
  uint32_t* roots;  // Takes the level of so many nodes, if the launch reaches the top.
};

inline constexpr uint32_t kMostSubtreeLevels = 9;

// Block b tries the nonces of indices first + [b, b + 1)·n_threads·n_turns, unless `best` is lower.
struct GrindArgs {
  uint32_t seed[8];
  uint32_t mask;
  uint32_t log_block;
  uint32_t n_turns;
  bool reduces;
  uint64_t first;
  uint64_t* best;  // The least index that passed.
};

struct HashKernels {
  Kernel<RowPass> rows;
  Kernel<LayerArgs> layer;
  Kernel<SubtreeArgs> subtrees;
  Kernel<GrindArgs> grind;
};

inline constexpr HashKernels kBlake2s{{"gyre_blake2s_rows", 256, 0, 4},
                                      {"gyre_blake2s_layer"},
                                      {"gyre_blake2s_subtrees", 1U << (kMostSubtreeLevels - 1)},
                                      {"gyre_blake2s_grind"}};

inline constexpr HashKernels kPoseidon252{
    {"gyre_poseidon252_rows", 128},
    {"gyre_poseidon252_layer", 128},
    {"gyre_poseidon252_subtrees", 1U << (kMostSubtreeLevels - 1)},
    {"gyre_poseidon252_grind", 128}};

// In the order of Hash.
inline constexpr const HashKernels* kHashKernels[] = {&kBlake2s, &kBlake2s, &kPoseidon252};

}  // namespace gyre::kernels
