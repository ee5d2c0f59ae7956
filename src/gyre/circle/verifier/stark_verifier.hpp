#pragma once

#include "gyre/circle/channel.hpp"
#include "gyre/circle/constraints.hpp"

namespace gyre::circle {

// Stwo's `verify`, on a channel that has absorbed every root but the composition tree's. Throws a
// Rejection. The caller vouches for the layout, the claim and the root of the fixed tree.
void verify_stark(const StarkLayout& layout, const Claim& claim, const StarkProof& proof,
                  Channel& channel);

}  // namespace gyre::circle
