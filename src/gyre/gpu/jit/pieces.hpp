#pragma once

// CUDA source for tapes. NVRTC's time grows faster than a kernel's length, so a long tape is cut
// into pieces. No name from a user's file reaches the source, which is made of numbers alone.

#include <span>
#include <string>
#include <vector>
#include "gyre/air/tape/tape.hpp"

namespace gyre::gpu {

inline constexpr const char* kPieceEntry = "gyre_piece";
inline constexpr uint32_t kPieceThreads = 128;

struct Piece {
  size_t begin = 0;  // The range of the tape's instructions.
  size_t end = 0;
  // Its kernel takes a TapeFrame, a pointer for each of these columns, and these uniforms. Nothing
  // else differs between proofs or heights, so the source identifies the compiled code.
  std::vector<uint32_t> columns;
  std::vector<uint32_t> uniforms;
  std::string source;
};

// `max_cost` is in products or sums. Each cut falls where few values are alive.
std::vector<Piece> cut_into_pieces(const tape::Tape& tape, size_t max_cost);

// The source of one kernel that sums whole tapes over rows. It takes a SumFrame.
std::string sum_source(std::span<const tape::Tape* const> tapes);

}  // namespace gyre::gpu
