#pragma once

// CUDA source for a tape. No name from a user's file reaches it: it is made of numbers alone.

#include <string>

#include "gyre/gpu/jit/pieces.hpp"

namespace gyre::gpu {

// Fills in a piece, given its instructions.
void write_piece(const tape::Tape& tape, const std::vector<size_t>& last_reader, Piece& piece);

// A kernel that takes a SumFrame.
std::string sum_source(const tape::Tape& tape);

}  // namespace gyre::gpu
