#include "gyre/kernels/hashing.cuh"
#include "gyre/math/poseidon252.hpp"

namespace gyre::kernels {

GYRE_KERNEL(gyre_poseidon252_rows, kPoseidon252.rows) { hash_rows<Poseidon252>(args); }
GYRE_KERNEL(gyre_poseidon252_layer, kPoseidon252.layer) { hash_layer<Poseidon252>(args); }
GYRE_KERNEL(gyre_poseidon252_subtrees, kPoseidon252.subtrees) { hash_subtrees<Poseidon252>(args); }
GYRE_KERNEL(gyre_poseidon252_grind, kPoseidon252.grind) { grind<Poseidon252>(args); }

}  // namespace gyre::kernels
