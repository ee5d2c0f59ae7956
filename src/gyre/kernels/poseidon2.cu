#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/poseidon2.hpp"
#include "gyre/math/poseidon2.hpp"

namespace gyre::kernels {
namespace {

GYRE_DEVICE void store_digest(const BabyBear (&state)[kPoseidon2Width], MatrixView out,
                              size_t row) {
  GYRE_UNROLL
  for (size_t i = 0; i < kPoseidon2Rate; ++i) out.column(i)[row] = state[i].value;
}

}  // namespace

GYRE_KERNEL(gyre_poseidon2_codeword, kHashCodeword) {
  const size_t row = global_index();
  if (row >= args.out.n_rows()) return;
  BabyBear state[kPoseidon2Width] = {};
  const uint32_t* cell = args.codeword.data + row;
  for (uint32_t first = 0; first < args.codeword.n_columns; first += kPoseidon2Rate) {
    GYRE_UNROLL
    for (uint32_t i = 0; i < kPoseidon2Rate; ++i, cell += args.codeword.stride) {
      if (first + i < args.codeword.n_columns) state[i].value = load_read_only(cell);
    }
    poseidon2(state);
  }
  const size_t low = row & ((size_t{1} << args.log_fold) - 1);
  store_digest(state, args.out, low << (args.out.log_rows - args.log_fold) | row >> args.log_fold);
}

GYRE_KERNEL(gyre_poseidon2_halves, kHashHalves) {
  const size_t row = global_index();
  if (row >= args.out.n_rows()) return;
  BabyBear state[kPoseidon2Width];
  GYRE_UNROLL
  for (size_t i = 0; i < kPoseidon2Rate; ++i) {
    state[i].value = args.children.column(i)[row];
    state[kPoseidon2Rate + i].value = args.children.column(i)[args.out.n_rows() + row];
  }
  poseidon2(state);
  store_digest(state, args.out, row);
}

GYRE_KERNEL(gyre_poseidon2_witness, kFindWitness) {
  const uint64_t witness = args.first + global_index();
  // A stale value only costs time.
  if (*static_cast<volatile uint64_t*>(args.best) <= witness) return;
  const BabyBear word = BabyBear::from(static_cast<uint32_t>(witness));
  BabyBear state[kPoseidon2Width];
  GYRE_UNROLL
  for (uint32_t i = 0; i < kPoseidon2Width; ++i)
    state[i] = i == args.position ? word : args.state[i];
  poseidon2(state);
  if ((state[kPoseidon2Rate - 1].integer() & args.mask) == 0) atomic_min(args.best, witness);
}

}  // namespace gyre::kernels
