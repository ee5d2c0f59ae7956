#include "gyre/kernels/hashing.cuh"
#include "gyre/math/blake2s.hpp"

namespace gyre::kernels {

GYRE_KERNEL(gyre_blake2s_rows, kBlake2s.rows) { hash_rows<Blake2s<uint32_t>>(args); }
GYRE_KERNEL(gyre_blake2s_layer, kBlake2s.layer) { hash_layer<Blake2s<uint32_t>>(args); }
GYRE_KERNEL(gyre_blake2s_subtrees, kBlake2s.subtrees) { hash_subtrees<Blake2s<uint32_t>>(args); }
GYRE_KERNEL(gyre_blake2s_grind, kBlake2s.grind) { grind<Blake2s<uint32_t>>(args); }

}  // namespace gyre::kernels
